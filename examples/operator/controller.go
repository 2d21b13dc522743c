package main

import (
	"context"
	"fmt"
	"html"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/record"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// renderer never deletes a ConfigMap: it leaves that to the garbage collector.
type renderer struct {
	client.Client
	events record.EventRecorder
}

func (r *renderer) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	var page Page
	if err := r.Get(ctx, request.NamespacedName, &page); err != nil || page.DeletionTimestamp != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}

	files := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: page.Namespace, Name: page.Name}}
	outcome, err := ctrl.CreateOrUpdate(ctx, r.Client, files, func() error {
		title, text := html.EscapeString(page.Spec.Title), html.EscapeString(page.Spec.Text)
		files.Data = map[string]string{"index.html": fmt.Sprintf("<h1>%s</h1><p>%s</p>", title, text)}
		return ctrl.SetControllerReference(&page, files, r.Scheme())
	})
	if err != nil {
		return ctrl.Result{}, err
	}
	if outcome != controllerutil.OperationResultNone {
		r.events.Eventf(&page, corev1.EventTypeNormal, "Rendered", "ConfigMap %s was %s", files.Name, outcome)
	}

	page.Status.ObservedGeneration = page.Generation
	return ctrl.Result{}, r.Status().Update(ctx, &page)
}
