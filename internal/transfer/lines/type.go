package lines

import (
	"errors"
	"fmt"

	"github.com/sqlecs/sqlecs/internal/catalog"
	"github.com/sqlecs/sqlecs/internal/fault"
	"github.com/sqlecs/sqlecs/internal/transfer/input"
	"github.com/sqlecs/sqlecs/internal/transfer/jsonwalk"
	"github.com/sqlecs/sqlecs/internal/value"
	"github.com/sqlecs/sqlecs/schema"
)

// maxListedFields stops the reading of an absurdly long list of fields. It is well above what a type may have.
const maxListedFields = 10000

var (
	typeKeys = []string{
		"component", "relation", "resource", "tree", "symmetric", "on_despawn", "tracked", "fields", "value",
	}
	fieldKeys    = []string{"name", "type", "null", "default", "index", "unique"}
	despawnRules = map[string]schema.Rule{"unlink": 0, "cascade": schema.Cascade, "restrict": schema.Restrict}
)

// A flag is a key whose value is true or false.
type flag[T any] struct {
	key     string
	meaning T
}

var ruleFlags = []flag[schema.Rule]{{"tree", schema.Tree}, {"symmetric", schema.Symmetric}, {"tracked", schema.Tracked}}

func fieldFlags(f *schema.Field) []flag[*bool] {
	return []flag[*bool]{{"null", &f.Null}, {"index", &f.Index}, {"unique", &f.Unique}}
}

// definition reads a type's line, and a resource's value with it, and leaves them for defineWaiting.
func (r *reader) definition(line *object) (err error) {
	def := &schema.Type{}
	for _, kind := range []schema.Kind{schema.Component, schema.Relation, schema.Resource} {
		if line.get(string(kind)) == "" {
			continue
		}
		if line.get(string(kind)).IsObject() && kind != schema.Resource {
			return fmt.Errorf("%q takes the name of a type; did you mean %q?", kind, kind+"s")
		}
		if def.Kind != "" {
			return fmt.Errorf("the line has both %q and %q; give each type its own", def.Kind, kind)
		}
		def.Kind = kind
		if def.Name, err = line.text(string(kind)); err != nil {
			return err
		}
	}
	if err := readType(def, line); errors.Is(err, fault.ErrDefinition) {
		return err
	} else if err != nil {
		return fmt.Errorf("%v: %w", def, err)
	}
	r.waiting = append(r.waiting, typeLine{r.im.At, def, line.get("value")})
	return nil
}

// A typeLine is a definition that has been read, and not yet given to the import.
type typeLine struct {
	at    input.Position
	def   *schema.Type
	value jsonwalk.Value // a resource's, or ""
}

// defineWaiting gives the import the run of type lines that has been read.
func (r *reader) defineWaiting() error {
	if len(r.waiting) == 0 {
		return nil
	}
	run := r.waiting
	r.waiting = nil
	var typeNames []string
	for _, line := range run {
		typeNames = append(typeNames, line.def.Name)
	}
	if err := r.im.Announce(typeNames); err != nil {
		return run[0].at.Wrap(err)
	}
	for _, line := range run {
		if err := r.define(line); err != nil {
			return line.at.Wrap(err)
		}
	}
	return nil
}

func (r *reader) define(line typeLine) error {
	r.im.At = line.at
	t, err := r.im.Define(line.def)
	if err != nil || line.value == "" {
		return err
	}
	if err := r.fillPatch(t, line.value); err != nil {
		return err
	}
	return r.im.Put(catalog.ResourceKey, &r.patch)
}

func readType(def *schema.Type, line *object) error {
	if err := line.allowOnly(typeKeys); err != nil {
		return err
	}
	if line.get("value") != "" && def.Kind != schema.Resource {
		return errors.New(`only a resource has a "value"`)
	}
	for _, rule := range ruleFlags {
		if set, err := line.flag(rule.key); err != nil {
			return err
		} else if set {
			def.Rules |= rule.meaning
		}
	}
	if v := line.get("on_despawn"); v != "" {
		word, _ := v.Text() // a value that is not a string fails the lookup below
		rule, ok := despawnRules[word]
		def.Rules |= rule
		if !ok {
			return inKey("on_despawn", v.Want("unlink, cascade or restrict"))
		}
	}
	if line.get("fields") == "" {
		return nil
	}
	return line.get("fields").Elements(func(v jsonwalk.Value) error {
		f, err := readField(v)
		def.Fields = append(def.Fields, f)
		if err != nil {
			return fmt.Errorf("field %d: %w", len(def.Fields), err)
		}
		if len(def.Fields) > maxListedFields {
			return def.Err()
		}
		return nil
	})
}

func readField(v jsonwalk.Value) (f schema.Field, err error) {
	o, err := readObject(v, fieldKeys)
	if err != nil {
		return f, err
	}
	if f.Name, err = o.text("name"); err != nil {
		return f, err
	}
	typeName, err := o.text("type")
	f.Type = schema.FieldType(typeName)
	if err != nil {
		return f, err
	}
	for _, flag := range fieldFlags(&f) {
		if *flag.meaning, err = o.flag(flag.key); err != nil {
			return f, err
		}
	}
	alone := schema.Type{Name: "t", Kind: schema.Component, Fields: []schema.Field{{Name: "f", Type: f.Type}}}
	if o.get("default") == "" || alone.Err() != nil { // an unknown field type is for Define to report
		return f, nil
	}
	d, err := o.get("default").As(&f)
	if !d.IsNull() {
		f.Default = string(value.AppendText(nil, &f, d))
	}
	return f, inKey("default", err)
}

// AppendType appends a type's line without its closing brace, so that the caller can add keys.
func AppendType(b []byte, t *schema.Type) []byte {
	b = value.AppendQuoted(fmt.Appendf(b, `{"%s":`, t.Kind), t.Name)
	for _, rule := range ruleFlags {
		if t.Is(rule.meaning) {
			b = fmt.Appendf(b, `,"%s":true`, rule.key)
		}
	}
	for word, rule := range despawnRules { // at most one holds
		if t.Is(rule) {
			b = fmt.Appendf(b, `,"on_despawn":"%s"`, word)
		}
	}
	if len(t.Fields) == 0 {
		return b
	}
	b = append(b, `,"fields":[`...)
	for _, f := range t.Fields {
		b = fmt.Appendf(value.AppendQuoted(append(b, `{"name":`...), f.Name), `,"type":"%s"`, f.Type)
		if f.Default != nil {
			b = value.AppendJSON(append(b, `,"default":`...), &f, catalog.Default(&f))
		}
		f.Index = f.Index && !f.Unique // implied
		for _, flag := range fieldFlags(&f) {
			if *flag.meaning {
				b = fmt.Appendf(b, `,"%s":true`, flag.key)
			}
		}
		b = append(b, "},"...)
	}
	return append(b[:len(b)-1], ']')
}
