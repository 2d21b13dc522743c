package main

import (
	"context"
	"errors"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

type webhooks struct{}

func (webhooks) Default(_ context.Context, object runtime.Object) error {
	if page := object.(*Page); page.Spec.Title == "" {
		page.Spec.Title = page.Name
	}
	return nil
}

func (webhooks) ValidateCreate(_ context.Context, object runtime.Object) (admission.Warnings, error) {
	switch spec := object.(*Page).Spec; {
	case strings.Contains(spec.Title, "\n"):
		return nil, errors.New("a title is one line")
	case spec.Text == "":
		return admission.Warnings{"the page is blank"}, nil
	}
	return nil, nil
}

func (w webhooks) ValidateUpdate(ctx context.Context, _, object runtime.Object) (admission.Warnings, error) {
	return w.ValidateCreate(ctx, object)
}

func (webhooks) ValidateDelete(context.Context, runtime.Object) (admission.Warnings, error) {
	return nil, nil
}
