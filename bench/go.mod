module github.com/errand/errand/bench

go 1.26.0

require github.com/errand/errand v0.0.0

require (
	github.com/yuin/gopher-lua v1.1.2
	golang.org/x/text v0.45.0 // indirect
)

replace github.com/errand/errand => ../
