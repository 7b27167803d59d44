package errand

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/errand/errand/bridge/lua"
	"github.com/errand/errand/internal/netguard"
)

// loadPlugins tries each plugin alone, and then gives the host those that load.
func (t *trial) loadPlugins(ctx context.Context, o Options) (findings []Finding) {
	names := []string{bundledName}
	for _, path := range withUserDir(o.UserPluginDir, o.Plugins) {
		files, err := lua.ReadFiles([]string{path})
		if err != nil {
			findings = append(findings, Finding{Fault, "plugins", err.Error() + "; correct --plugins or load.plugins"})
		}
		for _, file := range files {
			if !slices.Contains(t.plugins.paths, file.Path) {
				names, findings = append(names, file.Name()), append(findings, t.loadPlugin(ctx, file))
			}
		}
	}
	if err := t.try(ctx, t.Reload); err != nil { // two may want one name
		findings = append(findings, Finding{Fault, "plugins", err.Error()})
	}
	for _, name := range slices.Sorted(maps.Keys(o.PluginConfig)) {
		if !slices.Contains(names, name) {
			findings = append(findings, Finding{Note, "plugins", fmt.Sprintf("[plugins.%s] is for no plugin that is loaded%s", name, didYouMean(name, names))})
		}
	}
	return findings
}

func (t *trial) loadPlugin(ctx context.Context, file lua.File) Finding {
	subject := "plugin " + file.Name()
	if _, err := netguard.NewTransport(t.plugins.lua.Config[file.Name()].Hosts); err != nil { // a trial's own transport hides this
		return Finding{Fault, subject, fmt.Sprintf("plugins.%s.hosts: %v", file.Name(), err)}
	}
	err := t.try(ctx, func(ctx context.Context) error {
		loaded, err := t.plugins.lua.Load(ctx, []lua.File{file})
		if err == nil {
			loaded.Close()
		}
		return err
	})
	if isStop(err) {
		t.partial = true
		return Finding{Note, subject, file.Path + ": " + err.Error()}
	} else if err != nil {
		return Finding{Fault, subject, fmt.Sprintf("%v; errand will not start until %s is corrected or removed", err, file.Path)}
	}
	t.plugins.paths = append(t.plugins.paths, file.Path)
	return Finding{Sound, subject, file.Path}
}
