package main

import (
	"fmt"
	"log"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// openAPISchema holds what the table takes from a schema or a property. Descriptions are upstream's prose and stay out.
type openAPISchema struct {
	Required      []string
	Properties    map[string]openAPISchema
	Items         *openAPISchema
	Default       any
	Enum          []string
	ListType      string   `json:"x-kubernetes-list-type"`
	ListKeys      []string `json:"x-kubernetes-list-map-keys"`
	MapType       string   `json:"x-kubernetes-map-type"`
	PatchStrategy string   `json:"x-kubernetes-patch-strategy"`
	PatchKey      string   `json:"x-kubernetes-patch-merge-key"`
}

// leaves are the Go structs that write their own JSON, by the table's name for each.
var leaves = map[string]string{
	"Time": "time", "MicroTime": "microtime", "Quantity": "quantity", "IntOrString": "intorstring",
	"RawExtension": "raw", "FieldsV1": "raw", "JSON": "json",
	"JSONSchemaPropsOrArray": "schemaorarray", "JSONSchemaPropsOrBool": "schemaorbool",
	"JSONSchemaPropsOrStringArray": "schemaorstrings",
}

var scalars = map[reflect.Kind]string{
	reflect.String: "string", reflect.Bool: "bool", reflect.Int32: "int32", reflect.Int64: "int64",
	reflect.Float64: "float",
}

type typeTable struct {
	openAPI map[string]openAPISchema
	reached map[string]reflect.Type
	rows    map[string][]line
	numbers fieldNumbers
}

func newTypeTable() *typeTable {
	return &typeTable{
		openAPI: map[string]openAPISchema{},
		reached: map[string]reflect.Type{},
		rows:    map[string][]line{},
		numbers: fieldNumbers{},
	}
}

func (t *typeTable) readOpenAPI(source server, groupVersion schema.GroupVersion) {
	var document struct {
		Components struct{ Schemas map[string]openAPISchema }
	}
	source.get("/openapi/v3"+urlPath(groupVersion), &document)
	for name, found := range document.Components.Schemas {
		t.openAPI[strings.TrimPrefix(name, "io.k8s.")] = found
	}
}

func (t *typeTable) addKind(kind schema.GroupVersionKind) string {
	goType, known := scheme.AllKnownTypes()[kind]
	if !known {
		log.Fatalf("%s is served, but scheme.go does not register it", kind)
	}
	return t.reference(goType)
}

// reference names a Go type in the table's notation, and notes each struct that it reaches.
func (t *typeTable) reference(goType reflect.Type) string {
	if name, isScalar := scalars[goType.Kind()]; isScalar {
		return name
	}
	switch goType.Kind() {
	case reflect.Pointer:
		return t.reference(goType.Elem())
	case reflect.Map:
		return "{}" + t.reference(goType.Elem())
	case reflect.Slice:
		if goType.Elem().Kind() == reflect.Uint8 {
			return "bytes"
		}
		return "[]" + t.reference(goType.Elem())
	case reflect.Struct:
		if name, isLeaf := leaves[goType.Name()]; isLeaf {
			return name
		}
		name := strings.ReplaceAll(strings.TrimPrefix(goType.PkgPath(), "k8s.io/"), "/", ".") + "." + goType.Name()
		t.reached[name] = goType
		return name
	default:
		log.Fatalf("the table has no notation for %s", goType)
		return ""
	}
}

// fields flattens inlined structs, as JSON does. In protobuf they stay nested, so a number is a path such as 2.7.
func (t *typeTable) fields(goType reflect.Type, published openAPISchema, numberPrefix string) (rows []line) {
	for _, field := range reflect.VisibleFields(goType) {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if len(field.Index) > 1 || name == "-" || !field.IsExported() {
			continue
		}
		number := "-"
		// TypeMeta travels in the envelope, never in the message.
		if field.Name != "TypeMeta" && goType.Name() != "TypeMeta" {
			number = numberPrefix + t.numbers.of(goType, field, name)
		}
		if name == "" {
			rows = append(rows, t.fields(field.Type, published, number+".")...)
			continue
		}
		row := line{name, number, t.reference(field.Type), omission(field.Type, options)}
		row.flag("required", slices.Contains(published.Required, name))
		published.Properties[name].describe(&row)
		rows = append(rows, row)
	}
	return rows
}

func omission(goType reflect.Type, jsonOptions string) string {
	omitEmpty := strings.Contains(jsonOptions, "omitempty")
	switch kind := goType.Kind(); {
	case kind == reflect.Pointer && omitEmpty:
		return "optional"
	case kind == reflect.Pointer:
		return "nullable"
	case strings.Contains(jsonOptions, "omitzero"), omitEmpty && kind != reflect.Struct:
		return "omitzero"
	default:
		return "always"
	}
}

func (s openAPISchema) describe(row *line) {
	row.option("list", s.ListType)
	row.option("keys", s.ListKeys...)
	row.option("map", s.MapType)
	row.option("patch", s.PatchStrategy)
	row.option("patchkey", s.PatchKey)
	switch s.Default.(type) {
	case string, float64, bool:
		*row = append(*row, fmt.Sprint("default=", s.Default))
	}
	row.option("enum", s.Enum...)
	if s.Items != nil {
		row.option("enum", s.Items.Enum...)
	}
}

func (t *typeTable) print() {
	for _, root := range unservedTypes {
		t.reference(reflect.TypeOf(root))
	}
	for len(t.rows) < len(t.reached) {
		for name, goType := range maps.Clone(t.reached) {
			t.rows[name] = t.fields(goType, t.openAPI[name], "")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(t.rows)) {
		heading := line{"type", name}
		heading.option("map", t.openAPI[name].MapType)
		fmt.Printf("\n%s\n", heading)
		for _, row := range t.rows[name] {
			fmt.Printf("  %s\n", row)
		}
	}
}
