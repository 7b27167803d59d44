package main

import "github.com/errand/errand/tool"

// published is the half whose results are reported. It is frozen: do not change it, or tune on it.
var published = half{
	name: "published",
	plugins: []*tool.Tool{
		plugin("account-balance", "Give the balance of the named account.", "account"),
		plugin("ship-captain", "Give the captain of the named ship.", "ship"),
		plugin("exam-score", "Give the points that a student got in a course.", "student", "course"),
		plugin("cabin-of", "Give the number of a sailor's cabin.", "sailor"),
	},
	rows: map[string][]template{
		"lookup": {{
			tools: "read-file", goal: "Tell me the serial recorded in {a}.yaml.", want: "{1}", lacks: "{1}",
			files:    files{"{a}.yaml": "serial: {1}|weight: {2}|shelf: {s1}", "{b}.yaml": "serial: {3}|weight: {4}"},
			solution: []string{`(read-file "{a}.yaml")`},
		}, {
			tools: "read-file", goal: "Who chaired the meeting described in minutes/{a}.txt?", want: "{A}",
			files:    files{"minutes/{a}.txt": "The meeting was chaired by {A}.|The slides were made by {B}.|{C} sent apologies."},
			solution: []string{`(read-file "minutes/{a}.txt")`},
		}, {
			tools: "read-file", goal: "I need the locker of {A}. It should be in lockers.txt.", want: "{1}",
			files:    files{"lockers.txt": "{A} has locker {1}|{B} has locker {2}|{C} has locker {3}"},
			solution: []string{`(read-file "lockers.txt")`},
		}, {
			tools: "read-file", goal: "Give the quota from the profile that settings.toml marks as current.", want: "{1}", lacks: "{1}",
			files:    files{"settings.toml": `current = "{a}.toml"|previous = "{b}.toml"`, "{a}.toml": "quota = {1}|uid = {2}", "{b}.toml": "quota = {3}|uid = {4}"},
			solution: []string{`(read-file "settings.toml")`, `(read-file "{a}.toml")`},
		}, {
			tools: "read-file", goal: "Check in cities.csv where {A} lives, then give that city's postcode from postcodes.csv.", want: "{1}", via: "{a}",
			files:    files{"cities.csv": "person,city\n{A},{a}|{B},{b}|{C},{c}", "postcodes.csv": "city,postcode\n{a},{1}|{b},{2}|{c},{3}"},
			solution: []string{`(read-file "cities.csv")`, `(read-file "postcodes.csv")`},
		}},
		"find": {{
			tools: "grep", goal: "Name the file in which {A} appears.", want: "{a}", lacks: "{A}",
			files:    files{"{a}.md": "{A}|{B}", "{b}.md": "{C}|{D}", "{c}.md": "{E}|{F}", "{d}.md": "{G}|{H}"},
			solution: []string{`(grep "{A}")`},
		}, {
			tools: "grep", goal: "Where is the function load_{a} defined? Give the file.", want: "{b}",
			files:    files{"src/{b}.py": "def load_{a}(): pass|def load_{_}(): pass", "src/{c}.py": "def load_{_}(): pass", "src/{d}.py": "def save_{_}(): pass"},
			solution: []string{`(grep "load_{a}")`},
		}, {
			tools: "list-files", goal: "The folder backup holds a single file. What is it called?", want: "{a}",
			files:    files{"backup/{a}.dat": "{1}", "{b}.dat": "{2}", "media/{c}.txt": "{_}", "{d}.json": "[]"},
			solution: []string{`(list-files "backup")`},
		}, {
			tools: "read-file grep", goal: "Take the ingredient from allergy.txt and tell me which file under recipes/ uses it.", want: "{a}", lacks: "add {d}",
			files:    files{"allergy.txt": "{d}", "recipes/{a}.md": "add {d}|add {_}", "recipes/{b}.md": "add {_}", "recipes/{c}.md": "add {_}"},
			solution: []string{`(read-file "allergy.txt")`, `(grep "{d}" "recipes")`},
		}, {
			tools: "read-file grep", goal: "Get the failing host from alert.txt and its asset tag from assets.txt, then name the file under racks/ that lists the tag.", want: "{a}", via: "{d}",
			files: files{
				"alert.txt": "failing: {d}|healthy: {e}", "assets.txt": "{d} tag {1}|{e} tag {2}|{f} tag {3}",
				"racks/{a}.txt": "{1}|{4}", "racks/{b}.txt": "{2}|{5}", "racks/{c}.txt": "{3}|{6}",
			},
			solution: []string{`(read-file "alert.txt")`, `(read-file "assets.txt")`, `(grep "{1}" "racks")`},
		}},
		"count": {{
			tools: "grep", goal: "Search the files for overtime and give the total of the hours on the matching lines.", want: "{s1+s2}",
			files:    files{"{a}.md": "overtime: {s1} hours|travel: {s3} hours", "{b}.md": "overtime: {s2} hours|training: {s4} hours", "{c}.md": "travel: {s5} hours"},
			solution: []string{`(grep "overtime")`},
		}, {
			tools: "shell", goal: "Count the lines of all the files in the folder votes, taken together.", want: "{s1+s2+s3}",
			files:    files{"votes/{a}.txt": "{s1}×yes", "votes/{b}.txt": "{s2}×no", "votes/{c}.txt": "{s3}×yes", "{d}.txt": "{s4}×no"},
			solution: []string{`(shell "cat votes/* | wc -l")`},
		}, {
			tools: "read-file", goal: "How many seats do {a}.yaml and {b}.yaml have between them?", want: "{s1+s2}",
			files:    files{"{a}.yaml": "seats: {s1}|room: {1}", "{b}.yaml": "seats: {s2}|room: {2}", "{c}.yaml": "seats: {s3}|room: {3}"},
			solution: []string{`(read-file "{a}.yaml")`, `(read-file "{b}.yaml")`},
		}, {
			tools: "read-file grep", goal: "Total the points scored in the files under games/ by the player whose name is in player.txt.", want: "{s1+s2+s3}",
			files:    files{"player.txt": "{A}", "games/{a}.csv": "{A},{s1}|{B},{s4}", "games/{b}.csv": "{A},{s2}|{B},{s5}", "games/{c}.csv": "{A},{s3}|{B},{s6}"},
			solution: []string{`(read-file "player.txt")`, `(grep "{A}" "games")`},
		}, {
			tools: "read-file", goal: "Work out the combined weight of the crates whose files are named in manifest.txt.", want: "{s1+s2+s3}",
			files:    files{"manifest.txt": "{a}.txt|{b}.txt|{c}.txt", "{a}.txt": "weight: {s1}", "{b}.txt": "weight: {s2}", "{c}.txt": "weight: {s3}", "{d}.txt": "weight: {s4}"},
			solution: []string{`(read-file "manifest.txt")`, `(read-file "{a}.txt")`, `(read-file "{b}.txt")`, `(read-file "{c}.txt")`},
		}},
		"edit": {{
			tools: "write-file", goal: "Save the number {1}, and nothing else, in a new file called {a}.pid.",
			edits:    []edit{{"{a}.pid", "", "{1}"}},
			solution: []string{`(write-file "{a}.pid" "{1}")`},
		}, {
			tools: "append-file", goal: "The guest list {a}.md has one name on each line. Put {A} at the bottom.",
			files: files{"{a}.md": "{B}|{C}"}, edits: []edit{{"{a}.md", "", "{A}"}},
			solution: []string{`(append-file "{a}.md" "{A}")`},
		}, {
			tools: "edit-file", goal: "The word {b} in {a}.txt should be {c}. Please correct it.",
			files: files{"{a}.txt": "The mascot is the {b}.|The logo is the {_}.", "{d}.txt": "I like the {b}."}, edits: []edit{{"{a}.txt", "{b}", "{c}"}},
			solution: []string{`(edit-file "{a}.txt" "{b}" "{c}")`},
		}, {
			tools: "read-file edit-file", goal: "Make {A} the maintainer in {a}.yaml in place of the present one. Nothing else may change.",
			files: files{"{a}.yaml": "maintainer: {B}|reviewer: {C}|stars: {1}"}, edits: []edit{{"{a}.yaml", "{B}", "{A}"}},
			solution: []string{`(read-file "{a}.yaml")`, `(edit-file "{a}.yaml" "{B}" "{A}")`},
		}, {
			tools: "read-file edit-file", goal: "theme.txt holds the new theme. Update the theme setting of {a}.toml to match.",
			files: files{"theme.txt": "{b}", "{a}.toml": "theme = '{c}'|width = {1}"}, edits: []edit{{"{a}.toml", "{c}", "{b}"}},
			solution: []string{`(read-file "theme.txt")`, `(read-file "{a}.toml")`, `(edit-file "{a}.toml" "{c}" "{b}")`},
		}},
		"command": {{
			tools: "shell", goal: "What is the output of the command `sh tools/{a}.sh`?", want: "{s1*s2}",
			files:    files{"tools/{a}.sh": "x={s1}\necho $((x * {s2}))"},
			solution: []string{`(shell "sh tools/{a}.sh")`},
		}, {
			tools: "shell", goal: "Execute `sh health.sh` and name the service that is down.", want: "{a}",
			files:    files{"health.sh": "echo {b} is up|echo {a} is down|echo {c} is up"},
			solution: []string{`(shell "sh health.sh")`},
		}, {
			tools: "shell", goal: "Use `tail -n 2 {a}.log` to see which job finished, and give its number.", want: "{1}",
			files:    files{"{a}.log": "job {2} queued\njob {1} finished|job {3} queued"},
			solution: []string{`(shell "tail -n 2 {a}.log")`},
		}, {
			tools: "read-file shell", goal: "Execute the benchmark command listed in tasks.md. What score does it show?", want: "{s1*s2}",
			files:    files{"tasks.md": "- benchmark: sh {a}.sh|- lint: sh {b}.sh", "{a}.sh": "echo score: $(({s1} * {s2}))", "{b}.sh": "echo warnings: {1}"},
			solution: []string{`(read-file "tasks.md")`, `(shell "sh {a}.sh")`},
		}, {
			tools: "shell", goal: "`sh login.sh` prints a session name. Pass that name to `sh status.sh` as its argument, and give me the queue length.", want: "{s1*s2}",
			files:    files{"login.sh": "echo {a}", "status.sh": "if [ \"$1\" = {a} ]; then echo queue length $(({s1} * {s2})); else echo bad session; fi"},
			solution: []string{`(shell "sh login.sh")`, `(shell "sh status.sh {a}")`},
		}},
		"plugin": {{
			tools: "account-balance", goal: "Check the account named {a} and tell me its balance.", want: "{1}",
			files:    files{"@account-balance": "{a}={1}|{b}={2}"},
			solution: []string{`(account-balance "{a}")`},
		}, {
			tools: "ship-captain cabin-of", goal: "Give me the cabin number of {A}.", want: "{1}",
			files:    files{"@ship-captain": "{a}={A}|{b}={B}", "@cabin-of": "{A}={1}|{B}={2}"},
			solution: []string{`(cabin-of "{A}")`},
		}, {
			tools: "exam-score", goal: "What did {A} score in the course called {a}?", want: "{1}",
			files:    files{"@exam-score": "{A} {a}={1}|{A} {b}={2}|{B} {a}={3}"},
			solution: []string{`(exam-score "{A}" "{a}")`},
		}, {
			tools: "ship-captain cabin-of", goal: "In which cabin does the captain of the ship {a} sleep?", want: "{1}",
			files:    files{"@ship-captain": "{a}={A}|{b}={B}", "@cabin-of": "{A}={1}|{B}={2}"},
			solution: []string{`(ship-captain "{a}")`, `(cabin-of "{A}")`},
		}, {
			tools: "read-file ship-captain cabin-of", goal: "See which ship is arriving in port.txt, and report its captain's cabin.", want: "{1}", lacks: "{1}",
			files:    files{"port.txt": "arriving: {a}|leaving: {b}", "@ship-captain": "{a}={A}|{b}={B}", "@cabin-of": "{A}={1}|{B}={2}"},
			solution: []string{`(read-file "port.txt")`, `(ship-captain "{a}")`, `(cabin-of "{A}")`},
		}},
	},
}
