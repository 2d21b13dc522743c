package main

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
)

// Page is a web page, which the operator renders into a ConfigMap of the same name.
type Page struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              PageSpec   `json:"spec"`
	Status            PageStatus `json:"status,omitzero"`
}

type PageSpec struct {
	Title string `json:"title,omitempty"`
	Text  string `json:"text,omitempty"`
}

type PageStatus struct {
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
}

type PageList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Page `json:"items"`
}

// DeepCopyObject relies on the spec and the status holding no pointers.
func (p *Page) DeepCopyObject() runtime.Object {
	return &Page{p.TypeMeta, *p.ObjectMeta.DeepCopy(), p.Spec, p.Status}
}

func (l *PageList) DeepCopyObject() runtime.Object {
	copied := &PageList{TypeMeta: l.TypeMeta, ListMeta: *l.ListMeta.DeepCopy()}
	for _, page := range l.Items {
		copied.Items = append(copied.Items, *page.DeepCopyObject().(*Page))
	}
	return copied
}

func newScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(clientgoscheme.AddToScheme(scheme))
	version := schema.GroupVersion{Group: "example.com", Version: "v1"}
	scheme.AddKnownTypes(version, &Page{}, &PageList{})
	metav1.AddToGroupVersion(scheme, version)
	return scheme
}
