package main

import "github.com/errand/errand/tool"

// tuning is the half whose transcripts may be read to improve errand.
var tuning = half{
	name: "tuning",
	plugins: []*tool.Tool{
		plugin("stock-level", "Return how many of an item are in stock.", "item"),
		plugin("team-lead", "Return the name of the person who leads a team.", "team"),
		plugin("distance", "Return the distance in km between two towns.", "from", "to"),
		plugin("phone-number", "Return a person's phone number.", "person"),
	},
	rows: map[string][]template{
		"lookup": {{
			tools: "read-file", goal: "What is the port in {a}.ini?", want: "{1}", lacks: "{1}",
			files:    files{"{a}.ini": "port = {1}|timeout = {2}|retries = {s1}", "{b}.ini": "port = {3}|timeout = {4}"},
			solution: []string{`(read-file "{a}.ini")`},
		}, {
			tools: "read-file", goal: "According to notes/{a}.md, who wrote the report?", want: "{A}",
			files:    files{"notes/{a}.md": "{A} wrote the report.|{B} booked the room.|{C} ordered lunch."},
			solution: []string{`(read-file "notes/{a}.md")`},
		}, {
			tools: "read-file", goal: "Look in prices.csv and tell me the price of {a}.", want: "{1}",
			files:    files{"prices.csv": "item,price\n{a},{1}|{b},{2}|{c},{3}"},
			solution: []string{`(read-file "prices.csv")`},
		}, {
			tools: "read-file", goal: "index.txt names the active config file. What is the limit in that file?", want: "{1}", lacks: "{1}",
			files:    files{"index.txt": "active: {a}.conf|retired: {b}.conf", "{a}.conf": "limit = {1}|delay = {2}", "{b}.conf": "limit = {3}|delay = {4}"},
			solution: []string{`(read-file "index.txt")`, `(read-file "{a}.conf")`},
		}, {
			tools: "read-file", goal: "owners.txt says who owns {a}, and desks.txt gives each person's desk. What is the desk of the owner of {a}?", want: "{1}",
			files:    files{"owners.txt": "{a}: {A}|{b}: {B}|{c}: {C}", "desks.txt": "{A}: desk {1}|{B}: desk {2}|{C}: desk {3}"},
			solution: []string{`(read-file "owners.txt")`, `(read-file "desks.txt")`}, via: "{A}",
		}},
		"find": {{
			tools: "grep", goal: "Which file contains the word {a}?", want: "{b}", lacks: "{a}",
			files:    files{"{b}.txt": "{a}|{_}", "{c}.txt": "{_}|{_}", "{d}.txt": "{_}|{_}", "{e}.txt": "{_}|{_}"},
			solution: []string{`(grep "{a}")`},
		}, {
			tools: "grep", goal: "Find the log file that mentions error {1}.", want: "{a}",
			files:    files{"logs/{a}.log": "error {1}|error {2}", "logs/{b}.log": "error {3}|started", "logs/{c}.log": "error {4}|stopped"},
			solution: []string{`(grep "{1}")`},
		}, {
			tools: "list-files", goal: "What is the name of the only .sql file?", want: "{a}",
			files:    files{"{a}.sql": "select {1};", "{b}.txt": "{_}", "{c}.py": "pass", "{d}.md": "{_}"},
			solution: []string{`(list-files "*.sql")`},
		}, {
			tools: "read-file grep", goal: "wanted.txt holds an order number. Which file in orders/ has that number?", want: "{a}", lacks: "order {1}",
			files:    files{"wanted.txt": "{1}", "orders/{a}.txt": "order {1}|order {2}", "orders/{b}.txt": "order {3}", "orders/{c}.txt": "order {4}"},
			solution: []string{`(read-file "wanted.txt")`, `(grep "{1}" "orders")`},
		}, {
			tools: "read-file grep", goal: "rota.txt says who is on call, and badges.txt gives their badge number. Which file in doors/ has that number?", want: "{a}", via: "{A}",
			files: files{
				"rota.txt": "on call: {A}|on leave: {B}", "badges.txt": "{A} {1}|{B} {2}|{C} {3}",
				"doors/{a}.log": "{1}|{4}", "doors/{b}.log": "{2}|{5}", "doors/{c}.log": "{3}|{6}",
			},
			solution: []string{`(read-file "rota.txt")`, `(read-file "badges.txt")`, `(grep "{1}" "doors")`},
		}},
		"count": {{
			tools: "grep", goal: "Two files have a line with the word apples and a number. What is the sum of those two numbers?", want: "{s1+s2}",
			files:    files{"{a}.txt": "apples {s1}|pears {s3}", "{b}.txt": "apples {s2}|plums {s4}", "{c}.txt": "pears {s5}"},
			solution: []string{`(grep "apples")`},
		}, {
			tools: "shell", goal: "How many lines do the .log files have in total?", want: "{s1+s2+s3}",
			files:    files{"{a}.log": "{s1}×up", "{b}.log": "{s2}×up", "{c}.log": "{s3}×up", "{d}.txt": "{s4}×up"},
			solution: []string{`(shell "cat *.log | wc -l")`},
		}, {
			tools: "read-file", goal: "Add the total in {a}.txt to the total in {b}.txt. What is the sum?", want: "{s1+s2}",
			files:    files{"{a}.txt": "total: {s1}|id: {1}", "{b}.txt": "total: {s2}|id: {2}", "{c}.txt": "total: {s3}|id: {3}"},
			solution: []string{`(read-file "{a}.txt")`, `(read-file "{b}.txt")`},
		}, {
			tools: "read-file grep", goal: "product.txt names a product. How many of it were sold in all, over the files in sales/?", want: "{s1+s2+s3}",
			files:    files{"product.txt": "{a}", "sales/{c}.txt": "{a} {s1}|{b} {s4}", "sales/{d}.txt": "{a} {s2}|{b} {s5}", "sales/{e}.txt": "{a} {s3}|{b} {s6}"},
			solution: []string{`(read-file "product.txt")`, `(grep "{a}" "sales")`},
		}, {
			tools: "read-file", goal: "unpaid.txt lists some invoice files. What do their amounts add up to?", want: "{s1+s2+s3}",
			files:    files{"unpaid.txt": "{a}.inv|{b}.inv|{c}.inv", "{a}.inv": "amount {s1}", "{b}.inv": "amount {s2}", "{c}.inv": "amount {s3}", "{d}.inv": "amount {s4}"},
			solution: []string{`(read-file "unpaid.txt")`, `(read-file "{a}.inv")`, `(read-file "{b}.inv")`, `(read-file "{c}.inv")`},
		}},
		"edit": {{
			tools: "write-file", goal: "Create the file {a}.txt containing only the word {b}.",
			edits:    []edit{{"{a}.txt", "", "{b}"}},
			solution: []string{`(write-file "{a}.txt" "{b}")`},
		}, {
			tools: "append-file", goal: `Add the line "buy {b}" to the end of {a}.txt.`,
			files: files{"{a}.txt": "buy {_}|sell {_}"}, edits: []edit{{"{a}.txt", "", "buy {b}"}},
			solution: []string{`(append-file "{a}.txt" "buy {b}")`},
		}, {
			tools: "edit-file", goal: "In {a}.ini, replace {1} with {2}.",
			files: files{"{a}.ini": "port = {1}|timeout = {3}", "{b}.ini": "port = {1}"}, edits: []edit{{"{a}.ini", "{1}", "{2}"}},
			solution: []string{`(edit-file "{a}.ini" "{1}" "{2}")`},
		}, {
			tools: "read-file edit-file", goal: "Set workers to {s1} in {a}.conf, and leave the rest as it is.",
			files: files{"{a}.conf": "workers = {1}|queue = {2}|name = {_}"}, edits: []edit{{"{a}.conf", "{1}", "{s1}"}},
			solution: []string{`(read-file "{a}.conf")`, `(edit-file "{a}.conf" "{1}" "{s1}")`},
		}, {
			tools: "read-file edit-file", goal: "Change the build number in {a}.yml to the one in latest.txt.",
			files: files{"latest.txt": "{1}", "{a}.yml": "build: {2}|port: {3}"}, edits: []edit{{"{a}.yml", "{2}", "{1}"}},
			solution: []string{`(read-file "latest.txt")`, `(read-file "{a}.yml")`, `(edit-file "{a}.yml" "{2}" "{1}")`},
		}},
		"command": {{
			tools: "shell", goal: "Run `sh {a}.sh` and tell me the number that it prints.", want: "{s1*s2}",
			files:    files{"{a}.sh": "echo $(({s1} * {s2}))"},
			solution: []string{`(shell "sh {a}.sh")`},
		}, {
			tools: "shell", goal: "Run `sh test.sh`. Which test fails?", want: "{a}",
			files:    files{"test.sh": "echo PASS {b}|echo FAIL {a}|echo PASS {c}"},
			solution: []string{`(shell "sh test.sh")`},
		}, {
			tools: "shell", goal: "Run `sort -n {a}.txt` and report the name on the last line.", want: "{A}", via: "{1}",
			files:    files{"{a}.txt": "{1} {A}|{s1} {B}|{s2} {C}"},
			solution: []string{`(shell "sort -n {a}.txt")`},
		}, {
			tools: "read-file shell", goal: "README.txt gives the command that builds the project. Run it and report the build id.", want: "{s1*s2}",
			files:    files{"README.txt": "To build: sh {a}.sh|To clean: sh {b}.sh", "{a}.sh": "echo build id $(({s1} * {s2}))", "{b}.sh": "echo cleaned {1}"},
			solution: []string{`(read-file "README.txt")`, `(shell "sh {a}.sh")`},
		}, {
			tools: "shell", goal: "Run `sh start.sh`, then run the command that it suggests. What code does that print?", want: "{s1*s2}",
			files:    files{"start.sh": "echo now run: sh {a}.sh", "{a}.sh": "echo code $(({s1} * {s2}))", "{b}.sh": "echo code {1}"},
			solution: []string{`(shell "sh start.sh")`, `(shell "sh {a}.sh")`},
		}},
		"plugin": {{
			tools: "stock-level", goal: "How many of the item {a} are in stock?", want: "{1}",
			files:    files{"@stock-level": "{a}={1}|{b}={2}"},
			solution: []string{`(stock-level "{a}")`},
		}, {
			tools: "team-lead phone-number", goal: "Who leads the team {a}?", want: "{A}",
			files:    files{"@team-lead": "{a}={A}|{b}={B}", "@phone-number": "{A}={1}|{B}={2}"},
			solution: []string{`(team-lead "{a}")`},
		}, {
			tools: "distance", goal: "How far is it from the town {a} to the town {b}?", want: "{1}",
			files:    files{"@distance": "{a} {b}={1}|{b} {a}={1}|{a} {c}={2}"},
			solution: []string{`(distance "{a}" "{b}")`},
		}, {
			tools: "team-lead phone-number", goal: "What is the phone number of the person who leads the team {a}?", want: "{1}",
			files:    files{"@team-lead": "{a}={A}|{b}={B}", "@phone-number": "{A}={1}|{B}={2}"},
			solution: []string{`(team-lead "{a}")`, `(phone-number "{A}")`},
		}, {
			tools: "read-file team-lead phone-number", goal: "ticket.txt is assigned to a team. Get the phone number of that team's lead.", want: "{1}", lacks: "{1}",
			files:    files{"ticket.txt": "assigned to: {a}|raised by: {B}", "@team-lead": "{a}={A}|{b}={B}", "@phone-number": "{A}={1}|{B}={2}"},
			solution: []string{`(read-file "ticket.txt")`, `(team-lead "{a}")`, `(phone-number "{A}")`},
		}},
	},
}
