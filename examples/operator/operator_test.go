package main

import (
	"slices"
	"strings"
	"testing"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var home = client.ObjectKey{Namespace: "default", Name: "home"}

func homePage(spec PageSpec) *Page {
	return &Page{ObjectMeta: ctrl.ObjectMeta{Namespace: home.Namespace, Name: home.Name}, Spec: spec}
}

func (c *cluster) publish(t *testing.T, spec PageSpec) *Page {
	page := homePage(spec)
	must(t, c.Create(t.Context(), page))
	eventually(t, "the Page is rendered", func() bool {
		return c.Get(t.Context(), home, page) == nil && page.Status.ObservedGeneration == 1
	})
	return page
}

func TestAPageIsDefaultedRenderedAndAnnounced(t *testing.T) {
	c := startCluster(t)
	page := c.publish(t, PageSpec{Text: "Fish & chips"})

	var files corev1.ConfigMap
	must(t, c.Get(t.Context(), home, &files))
	if got := files.Data["index.html"]; got != "<h1>home</h1><p>Fish &amp; chips</p>" {
		t.Errorf("index.html is %q", got)
	}
	eventually(t, "the Event is recorded", func() bool {
		var events corev1.EventList
		must(t, c.List(t.Context(), &events, client.MatchingFields{"involvedObject.uid": string(page.UID)}))
		return len(events.Items) > 0 && events.Items[0].Message == "ConfigMap home was created"
	})
}

func TestBadPagesAreRefusedAndBlankOnesDrawAWarning(t *testing.T) {
	c := startCluster(t)
	err := c.Create(t.Context(), homePage(PageSpec{Title: "two\nlines"}))
	if !apierrors.IsForbidden(err) || !strings.HasSuffix(err.Error(), "denied the request: a title is one line") {
		t.Errorf("the webhook's refusal is %v", err)
	}
	if err := c.Create(t.Context(), homePage(PageSpec{Title: strings.Repeat("a", 81)})); !apierrors.IsInvalid(err) {
		t.Errorf("the schema's refusal is %v", err)
	}
	must(t, c.Create(t.Context(), homePage(PageSpec{})))
	if !slices.Equal(c.warnings, []string{"the page is blank"}) {
		t.Errorf("the warnings are %q", c.warnings)
	}
}

func TestAStandbyTakesOverTheLease(t *testing.T) {
	c := startCluster(t)
	holder := func() string {
		var lease coordinationv1.Lease
		must(t, c.Get(t.Context(), client.ObjectKey{Namespace: "default", Name: "page-operator"}, &lease))
		return *lease.Spec.HolderIdentity
	}
	first := holder()
	standby := newManager(t, c.config, nil)
	run(t, standby)
	c.stopOperator()
	eventually(t, "the standby leads", func() bool { return leads(standby) })
	if second := holder(); second == first || second == "" {
		t.Errorf("the Lease went from %q to %q", first, second)
	}
}

// The real programs cannot pass this, as envtest runs no garbage collector.
func TestDeletingAPageCollectsItsConfigMap(t *testing.T) {
	t.Setenv("TOWTANK_CONTROLLERS", "garbage-collector-controller")
	c := startCluster(t)
	page := c.publish(t, PageSpec{Text: "Gone soon"})
	must(t, c.Get(t.Context(), home, &corev1.ConfigMap{}))

	must(t, c.Delete(t.Context(), page))
	eventually(t, "the ConfigMap is collected", func() bool {
		return apierrors.IsNotFound(c.Get(t.Context(), home, &corev1.ConfigMap{}))
	})
}
