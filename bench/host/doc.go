// Package host measures what an agent loop costs the machine that runs it: CPU time for each turn
// and memory for each run in flight, for errand and for eino, above a bare go-openai loop.
//
//	go -C bench test ./host -run '^$' -bench . -benchtime 2s
package host
