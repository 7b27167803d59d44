package config

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// wholePath finds the keys of path in a decoded document, and adds those of the inline tables
// between them, which the decoder's errors leave out. It returns nil if they are not there.
func wholePath(table map[string]any, path []string) []string {
	if value, ok := table[path[0]]; ok {
		inner, isTable := value.(map[string]any)
		if len(path) == 1 || !isTable {
			return path
		}
		if rest := wholePath(inner, path[1:]); rest != nil {
			return append([]string{path[0]}, rest...)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(table)) {
		if inner, ok := table[key].(map[string]any); ok {
			if rest := wholePath(inner, path); rest != nil {
				return append([]string{key}, rest...)
			}
		}
	}
	return nil
}

// describeUnknown names a setting that the file's layout lacks, and what was probably meant.
func describeUnknown(path []string) string {
	table, depth := reflect.TypeFor[file](), 0
	for ; depth < len(path)-1; depth++ {
		if table.Kind() == reflect.Map {
			table = table.Elem()
		} else if inner, ok := keysOf(table)[path[depth]]; ok {
			table = inner
		} else {
			break
		}
	}
	return fmt.Sprintf("unknown setting %s; %s", strings.Join(path, "."), hint(path[depth], table))
}

func hint(key string, table reflect.Type) string {
	if strings.HasSuffix(key, "api_key") {
		return "keep the key in an environment variable, and name that in endpoint.api_key_env"
	}
	known := slices.Sorted(maps.Keys(keysOf(table)))
	if meant := Misspelt(key, known); meant != "" {
		return "did you mean " + meant + "?"
	}
	var homes []string
	for name, other := range keysOf(reflect.TypeFor[file]()) {
		if keysOf(other)[key] != nil {
			homes = append(homes, "["+name+"]")
		}
	}
	if slices.Sort(homes); len(homes) > 0 {
		return "it belongs under " + strings.Join(homes, " or ")
	}
	if meant := Nearest(key, known); meant != "" {
		return "did you mean " + meant + "?"
	}
	return "the known ones there are " + strings.Join(known, ", ")
}

// keysOf returns the keys of a table with a fixed layout, and their types.
func keysOf(table reflect.Type) map[string]reflect.Type {
	keys := map[string]reflect.Type{}
	if table.Kind() == reflect.Struct {
		for field := range table.Fields() {
			keys[field.Tag.Get("toml")] = field.Type
		}
	}
	return keys
}
