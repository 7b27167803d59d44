package memory_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/errand/errand/event"
	"github.com/errand/errand/internal/store"
	"github.com/errand/errand/loop/memory"
)

const here = "/work"

func open(t testing.TB, dir string) *memory.Memory {
	s := store.New(dir)
	t.Cleanup(func() { s.Close() })
	return &memory.Memory{Store: s}
}

func remember(t testing.TB, m *memory.Memory, shelf string, texts ...string) (last int64) {
	t.Helper()
	for _, text := range texts {
		var err error
		if last, err = m.Remember(t.Context(), shelf, text); err != nil {
			t.Fatal(err)
		}
	}
	return last
}

func query(t testing.TB, m *memory.Memory, shelf, phrase string) []string {
	t.Helper()
	entries, err := m.Query(t.Context(), shelf, phrase, 8)
	if err != nil {
		t.Fatal(err)
	}
	return textsOf(entries)
}

func textsOf(entries []memory.Entry) (texts []string) {
	for _, e := range entries {
		texts = append(texts, e.Text)
	}
	return texts
}

func want(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFindsByWords(t *testing.T) {
	cases := []struct{ phrase, text string }{
		{"what is the deploy password policy?", "Passwords rotate monthly"},
		{"running", "She runs on Fridays"},
		{"CAFE", "Meet at the café"},
		{"résumé", "Send a resume"},
		{"strasse", "Die Straße"},
		{"lodz", "Łódź"},
		{"ΟΔΟΣ", "οδός"},
		{"МОСКВА", "москва"},
		{"数据库在哪里", "生产数据库位于上海"},
		{"猫", "私の猫は黒い"},
		{"ｻｰﾊﾞｰ", "サーバーを再起動"},
		{"nginx", "使用nginx代理"},
		{"서울", "서울에서 만나요"},
		{"किताब", "मेरी किताब"},
		{"🚀", "shipped🚀"},
		{"main.go", "see cmd/main.go:12"},
		{"after", "before\x00after"},
		{"what is it", "what is the time"},
	}
	m := open(t, "")
	for _, c := range cases {
		remember(t, m, here, c.text)
	}
	for _, c := range cases {
		want(t, query(t, m, here, c.phrase), c.text)
	}
	want(t, query(t, m, here, "what is the capital of Peru?"))
}

func TestRanksByRelevanceThenRecency(t *testing.T) {
	m := open(t, "")
	const rare, both, monday, tuesday = "canary first", "deploy on a weekday", "deploy Monday", "we now deploy on Tuesday"
	long := "deploy" + strings.Repeat(" and so on", 40)
	remember(t, m, here, rare, both, monday, tuesday, long, "weekday lunch")
	want(t, query(t, m, here, "canary weekday deploy"), rare, both, "weekday lunch", tuesday, monday, long)
}

func TestSameTextIsKeptOnceAndBecomesNewest(t *testing.T) {
	m, start := open(t, ""), time.Now().Truncate(time.Millisecond)
	id := remember(t, m, here, "deploy Monday")
	if again := remember(t, m, here, "deploy Tuesday", " deploy Monday\n"); again != id {
		t.Errorf("got id %d, want %d", again, id)
	}
	want(t, query(t, m, here, "deploy"), "deploy Monday", "deploy Tuesday")
	if got, err := m.Query(t.Context(), here, "deploy", 1); len(got) != 1 || got[0].ID != id || got[0].At.Before(start) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestShelves(t *testing.T) {
	m := open(t, "")
	forget := func(shelf, text string, wanted bool) {
		t.Helper()
		if found, err := m.Forget(t.Context(), shelf, text); found != wanted || err != nil {
			t.Errorf("forgetting %q on %q: got %v, %v", text, shelf, found, err)
		}
	}
	want(t, query(t, m, "", "key"))
	remember(t, m, "a", "key one", "key both")
	remember(t, m, "b", "key both", "key two")
	want(t, query(t, m, "a", "key"), "key both", "key one")
	want(t, query(t, m, "c", "key"))
	want(t, query(t, m, "", "key"), "key two", "key both", "key one")
	forget("a", "key two", false)
	forget("b", "key", false)
	forget("b", "key two", true)
	remember(t, m, "b", "key next") // in the place just left
	want(t, query(t, m, "b", "two"))
	forget("", "key both", true)
	want(t, query(t, m, "", "key"), "key next", "key one")
}

func TestPhraseIsNeverSyntax(t *testing.T) {
	m := open(t, "")
	remember(t, m, here, "alpha", "beta")
	for _, phrase := range []string{"alpha AND beta", "alpha NOT beta", "alpha -beta", `"alpha beta`, "NEAR(alpha beta, 1)", "alpha:beta", "^alpha\x00beta", "alpha\xffbeta"} {
		want(t, query(t, m, here, phrase), "beta", "alpha")
	}
	want(t, query(t, m, here, "alp*"))
	want(t, query(t, m, here, `"*"`))
	rapid.Check(t, func(r *rapid.T) {
		text := rapid.StringN(0, 40, -1).Draw(r, "text")
		if _, err := m.Query(t.Context(), here, text+".", 8); err != nil {
			r.Fatal(err)
		}
	})
}

func TestBadInput(t *testing.T) {
	m, ctx := open(t, ""), t.Context()
	second := func(_ any, err error) error { return err }
	for message, err := range map[string]error{
		"text is blank":                     second(m.Remember(ctx, here, " \n")),
		"needs a shelf":                     second(m.Remember(ctx, "", "x")),
		"8001 characters, and the limit is": second(m.Remember(ctx, here, strings.Repeat("é", 8001))),
		"phrase is blank":                   second(m.Query(ctx, here, "", 8)),
		"the limit is 1000":                 second(m.Query(ctx, here, strings.Repeat("x", 1001), 8)),
		"from 1 to 1000":                    second(m.Query(ctx, here, "x", 0)),
		"the text is blank":                 second(m.Forget(ctx, here, "")),
	} {
		if err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("got %v, want %q", err, message)
		}
	}
	remember(t, m, here, strings.Repeat("é", 8000))
}

func TestSecrets(t *testing.T) {
	const secret = "sk-0123456789abcdef"
	m, e := open(t, ""), &embedder{}
	remember(t, m, here, "old key "+secret)
	m.Secrets, m.Embedder = &event.Secrets{}, e.named("m")
	m.Secrets.Add(secret)
	remember(t, m, here, "new key "+secret)
	want(t, query(t, m, here, "key "+secret), "new key [redacted]", "old key [redacted]")
	want(t, e.seen, "new key [redacted]", "key [redacted]", "old key [redacted]")
	bare := &memory.Memory{Store: m.Store}
	want(t, query(t, bare, here, "new"), "new key [redacted]")
	for _, text := range []string{"old key ", "new key "} {
		if _, err := m.Forget(t.Context(), here, text+secret); err != nil {
			t.Fatal(err)
		}
	}
	want(t, query(t, m, here, "key"))
}
