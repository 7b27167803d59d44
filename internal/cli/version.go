package cli

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
)

// stamp is the version that make gives the linker.
var stamp string

func version() string {
	var built string
	if info, ok := debug.ReadBuildInfo(); ok {
		built = strings.Trim(info.Main.Version, "()")
	}
	return fmt.Sprintf("errand %s (%s, %s/%s)", cmp.Or(stamp, built, "devel"), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
