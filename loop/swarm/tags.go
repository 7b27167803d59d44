package swarm

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
)

var tagPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\[(execution_mode|depends_on|roadmap_item|local_roadmap|propose_patch):([^\]]*)\] ?`)
})

// readTags takes LUMI's tags out of the goal, and gives each the effect of its keyword or tool.
func (l *lane) readTags() error {
	for _, tag := range tagPattern().FindAllStringSubmatch(l.Goal, -1) {
		if err := l.readTag(tag[1], strings.TrimSpace(tag[2])); err != nil {
			return fmt.Errorf("the tag %s: %w", strings.TrimSpace(tag[0]), err)
		}
	}
	l.Goal = strings.TrimSpace(tagPattern().ReplaceAllString(l.Goal, ""))
	return nil
}

func (l *lane) readTag(name, value string) error {
	kind, rest, _ := strings.Cut(value, ":")
	item, text, _ := strings.Cut(rest, ":")
	switch name {
	case "execution_mode":
		return agree(&l.Mode, modeOf(value))
	case "roadmap_item":
		return agree(&l.RoadmapItem, value)
	case "depends_on":
		for earlier := range strings.SplitSeq(value, ",") {
			l.After = append(l.After, strings.TrimSpace(earlier))
		}
	case "local_roadmap":
		l.tagged.notes = append(l.tagged.notes, Note{Kind: kind, Item: item, Text: text})
	default:
		patch := Patch{Type: kind, Item: item}
		for field := range strings.SplitSeq(text, "|") {
			key, value, _ := strings.Cut(field, "=")
			if !patch.set(strings.TrimSpace(key), value) {
				return fmt.Errorf("%q is none of evidence=, rationale=, reason= and to=", key)
			}
		}
		l.tagged.patches = append(l.tagged.patches, patch)
	}
	return nil
}

// agree keeps a goal, which may quote anyone, from overruling its author's keyword.
func agree[T ~string](field *T, value T) error {
	if *field != "" && *field != value {
		return fmt.Errorf("the lane has %s already", *field)
	}
	*field = value
	return nil
}
