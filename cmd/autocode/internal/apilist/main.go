// Command apilist prints the Go API of the module in the current folder, one fact a line, for .ci/api to compare.
// A type goes by its public name wherever it is defined. That is why apidiff does not serve: it
// reports each type that has moved behind an alias as broken, and then no longer compares its members.
package main

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"log"
	"os"
	"os/exec"
	"regexp"
	"strings"
)

func main() {
	packages, err := publicPackages()
	if err != nil {
		log.Fatal(err)
	}
	var objects []types.Object
	names := publicNames{}
	for _, each := range packages {
		for _, name := range each.Scope().Names() {
			if object := each.Scope().Lookup(name); object.Exported() {
				objects = append(objects, object)
				names.add(object)
			}
		}
	}
	for _, object := range objects {
		name := object.Pkg().Name() + "." + object.Name()
		if _, isType := object.(*types.TypeName); isType {
			names.printType(name, object.Type())
		} else {
			fmt.Println(name, names.of(object.Type()))
		}
	}
}

func publicPackages() (packages []*types.Package, err error) {
	listed, err := exec.Command("go", "list", "-export", "-f", `{{if ne .Name "main"}}{{.ImportPath}} {{.Export}}{{end}}`, "./...").Output()
	if err != nil {
		return nil, fmt.Errorf("go list: %w", err)
	}
	for line := range strings.Lines(string(listed)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		if file == "" || strings.Contains(path, "/internal/") {
			continue
		}
		found, err := importer.ForCompiler(token.NewFileSet(), "gc", func(string) (io.ReadCloser, error) { return os.Open(file) }).Import(path)
		if err != nil {
			return nil, err
		}
		packages = append(packages, found)
	}
	return packages, nil
}

// publicNames maps the full name of a type, and of each alias of it, to the name by which users know it.
type publicNames map[string]string

func (p publicNames) add(object types.Object) {
	if _, isType := object.(*types.TypeName); isType {
		defined := types.Unalias(object.Type()).String()
		if p[defined] == "" {
			p[defined] = object.Pkg().Name() + "." + object.Name()
		}
		p[object.Type().String()] = p[defined]
	}
}

var (
	fullName  = regexp.MustCompile(`[\w-]+\.[\w.-]+/[\w./-]+\.\w+`)
	parameter = regexp.MustCompile(`(\(|, )\w+ `)
)

// of spells a type with public names, and without the names of parameters.
func (p publicNames) of(t types.Type) string {
	return fullName.ReplaceAllStringFunc(parameter.ReplaceAllString(t.String(), "$1"), func(name string) string {
		if public := p[name]; public != "" {
			return public
		}
		return name[strings.LastIndexByte(name, '.')+1:]
	})
}

func (p publicNames) printType(name string, t types.Type) {
	for method := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if method.Obj().Exported() {
			fmt.Println(name+"."+method.Obj().Name(), p.of(method.Type()))
		}
	}
	if fields, isStruct := t.Underlying().(*types.Struct); isStruct {
		fmt.Println(name, "struct")
		p.printFields(name, fields, true)
	} else {
		fmt.Println(name, p.of(t.Underlying()))
	}
}

// printFields includes those of embedded structs, which can be read but not set in a literal.
func (p publicNames) printFields(name string, fields *types.Struct, own bool) {
	for field := range fields.Fields() {
		if field.Exported() {
			fmt.Println(name+"."+field.Name(), p.of(field.Type()))
			if own {
				fmt.Println(name+"."+field.Name(), "in a literal")
			}
		}
		if inner, isStruct := field.Type().Underlying().(*types.Struct); isStruct && field.Embedded() {
			p.printFields(name, inner, false)
		}
	}
}
