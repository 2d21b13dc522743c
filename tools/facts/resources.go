package main

import (
	"fmt"
	"slices"
	"strings"

	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// groupVersions keeps discovery's order, by which clients choose between groups and versions.
func (s server) groupVersions() []schema.GroupVersion {
	var list meta.APIGroupList
	s.get("/apis", &list)
	all := []schema.GroupVersion{{Version: "v1"}}
	for _, group := range list.Groups {
		for _, version := range group.Versions {
			all = append(all, schema.GroupVersion{Group: group.Name, Version: version.Version})
		}
	}
	return all
}

func urlPath(groupVersion schema.GroupVersion) string {
	if groupVersion.Group == "" {
		return "/api/" + groupVersion.Version
	}
	return "/apis/" + groupVersion.String()
}

func printResources(source server, groupVersion schema.GroupVersion, types *typeTable) {
	var list meta.APIResourceList
	source.get(urlPath(groupVersion), &list)
	fmt.Printf("\nversion %s\n", groupVersion)
	for _, resource := range list.APIResources {
		kind := groupVersion.WithKind(resource.Kind)
		if resource.Version != "" {
			kind.Group, kind.Version = resource.Group, resource.Version
		}
		row := line{"resource", resource.Name, kind.GroupVersion().String(), kind.Kind, types.addKind(kind)}
		row.flag("namespaced", resource.Namespaced)
		row.option("singular", resource.SingularName)
		row.option("verbs", resource.Verbs...)
		row.option("short", resource.ShortNames...)
		row.option("categories", resource.Categories...)
		row.option("hash", resource.StorageVersionHash)
		if slices.Contains(resource.Verbs, "list") {
			row.option("list", types.addKind(groupVersion.WithKind(resource.Kind+"List")))
		}
		fmt.Println(row)
	}
}

// line is one row of the table: words in fixed places, then flags and key=value options.
type line []string

func (l *line) flag(name string, set bool) {
	if set {
		*l = append(*l, name)
	}
}

func (l *line) option(name string, values ...string) {
	if len(values) > 0 && strings.Join(values, "") != "" {
		*l = append(*l, name+"="+strings.ReplaceAll(strings.Join(values, ","), " ", "%20"))
	}
}

func (l line) String() string { return strings.Join(l, " ") }
