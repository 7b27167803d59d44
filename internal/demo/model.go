package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// A model is an instruction model on Hugging Face.
type model struct {
	repo string
	gguf string // the file to download; empty if the weights come only as safetensors
	// pretokenizer is llama.cpp's name for how the model splits text. Conversion does not always
	// record it, and the default splits punctuation unlike the text that the model was trained on.
	pretokenizer string
	template     string // a chat template in place of the model's own, if that has no tools
}

//go:embed smollm2.jinja
var smolLM2Template string

// models is in order of merit: the most capable that a laptop's CPU runs briskly comes first.
var models = []model{
	{repo: "Qwen/Qwen3-1.7B-GGUF", gguf: "Qwen3-1.7B-Q8_0.gguf"},
	{repo: "HuggingFaceTB/SmolLM2-1.7B-Instruct", pretokenizer: "smollm", template: smolLM2Template},
	{repo: "Qwen/Qwen2.5-0.5B-Instruct", pretokenizer: "qwen2"},
	{repo: "HuggingFaceTB/SmolLM2-360M-Instruct", pretokenizer: "smollm", template: smolLM2Template},
	{repo: "HuggingFaceTB/SmolLM2-135M-Instruct", pretokenizer: "smollm", template: smolLM2Template},
}

// weights returns where the model's GGUF file is kept. It is there whole or not at all.
func (l *launcher) weights(m model) string {
	return filepath.Join(l.cache, strings.TrimSuffix(path.Base(m.repo), "-GGUF")+"-Q8_0.gguf")
}

// candidates returns the models whose names hold ERRAND_DEMO_MODEL, which is all of them if it is unset.
func candidates() ([]model, error) {
	wanted := os.Getenv("ERRAND_DEMO_MODEL")
	var found []model
	var names []string
	for _, m := range models {
		if strings.Contains(strings.ToLower(m.repo), strings.ToLower(wanted)) {
			found = append(found, m)
		}
		names = append(names, m.repo)
	}
	if found == nil {
		return nil, fmt.Errorf("ERRAND_DEMO_MODEL is %q; make it a part of one of %s", wanted, strings.Join(names, ", "))
	}
	return found, nil
}

// firstModel returns the best of the models that is in the cache, or else the best that can be put there.
func (l *launcher) firstModel(ctx context.Context, models []model) (model, error) {
	if i := slices.IndexFunc(models, func(m model) bool { return exists(l.weights(m)) }); i >= 0 {
		return models[i], nil
	}
	for _, m := range models {
		err := l.fetch(ctx, m)
		if err == nil {
			return m, nil
		}
		if ctx.Err() != nil {
			return model{}, context.Cause(ctx)
		}
		l.sayf("cannot get %s: %v", m.repo, err)
	}
	return model{}, errors.New("no model could be had; check the connection to huggingface.co, or set ERRAND_BASE_URL and ERRAND_MODEL to use a server of your own")
}

func (l *launcher) fetch(ctx context.Context, m model) error {
	work, err := os.MkdirTemp(l.cache, "partial-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	var gguf string
	if m.gguf != "" {
		gguf, err = filepath.Join(work, m.gguf), l.download(ctx, m.repo, m.gguf, work)
	} else {
		gguf, err = l.convert(ctx, m, work)
	}
	if err != nil {
		return err
	}
	return os.Rename(gguf, l.weights(m))
}

// convert downloads safetensors into work and has Ollama make a GGUF file of them there.
func (l *launcher) convert(ctx context.Context, m model, work string) (string, error) {
	source := filepath.Join(work, "source")
	if err := os.Mkdir(source, 0o755); err != nil {
		return "", err
	}
	if err := l.download(ctx, m.repo, "config.json", source); err != nil {
		return "", err
	}
	// After the small file that shows the model can be had, and before the large one.
	program, err := l.program(ctx, ollama)
	if err != nil {
		return "", err
	}
	for _, name := range []string{"generation_config.json", "tokenizer_config.json", "tokenizer.json", "model.safetensors"} {
		if err := l.download(ctx, m.repo, name, source); err != nil {
			return "", err
		}
	}
	if err := os.WriteFile(filepath.Join(source, "Modelfile"), []byte("FROM .\n"), 0o644); err != nil {
		return "", err
	}

	l.sayf("converting %s to GGUF", m.repo)
	address, err := freeAddress(ctx)
	if err != nil {
		return "", err
	}
	// A home and a port of its own keep it apart from any Ollama that the user runs.
	env := []string{"HOME=" + work, "OLLAMA_MODELS=" + filepath.Join(work, "models"), "OLLAMA_HOST=" + address, "OLLAMA_NO_CLOUD=1"}
	s, err := l.start(ctx, address, "/", env, program, "serve")
	if err != nil {
		return "", err
	}
	defer s.stop()
	ask := func(args ...string) (string, error) {
		cmd := command(ctx, program, args...)
		cmd.Dir, cmd.Env = source, append(os.Environ(), env...)
		out, err := cmd.CombinedOutput()
		if err != nil {
			return "", fmt.Errorf("ollama %s: %w: %s", args[0], err, lastLine(out))
		}
		return string(out), nil
	}
	if _, err := ask("create", "demo", "--quantize", "q8_0"); err != nil {
		return "", err
	}
	modelfile, err := ask("show", "demo", "--modelfile")
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(modelfile) {
		if gguf, ok := strings.CutPrefix(line, "FROM "); ok {
			return strings.TrimSpace(gguf), nil
		}
	}
	return "", errors.New("ollama did not say where it put the converted model")
}
