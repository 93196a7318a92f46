#!/bin/sh -e
# Stands in for Claude Code, whose protocol it speaks, at a cost that allows thousands of runs.
case "$*" in *--version*) echo 1.0.0; exit; esac
read -r prompt
case $prompt in *control_request*) echo '{"type":"control_response"}'; exit; esac

me=$(mktemp -u XXXXXXXXXXXX)
notes=.git/chaos
mkdir -p $notes
note() { echo "$*" >> "$notes/$me.ledger"; }
note process $$ "$MUSTER_TASK_ID"

# Held for as long as this process or its child lives. The child leaves the session, as a server would.
exec 9> $notes/alive
flock --nonblock 9 || note overlap
setsid sleep 3600 < /dev/null > /dev/null 2>&1 &

session=$me
for argument; do case $argument in --resume=*) session=${argument#*=}; esac; done
printf '%s\n' "$prompt" | grep -o 'cue-[0-9]*' >> "$notes/$session.conversation" || true
echo '{"type":"system","subtype":"init","session_id":"'$session'"}'

lines=0
say() {
    lines=$((lines + 1))
    note said $lines
    echo '{"type":"assistant","message":{"id":"'$lines'","model":"chaos","usage":{"output_tokens":1},"content":[{"type":"text","text":"line '$me $lines'"}]}}'
}
# This is more than a pipe and a read hold. Once it is written, the daemon has dealt with what came before.
be_heard() { printf '%300000s\n' ''; note heard $lines; }
commit() {
    echo "$1" > "$me-$1"
    git add "$me-$1" 9>&-
    git commit --quiet --message "$1" 9>&- >&2
    note commit "$(git rev-parse HEAD)"
}
pause() {
    case $prompt in *Decoy*) ;; *) return; esac
    note paused "$1"
    until [ -e "$notes/go-$1" ]; do sleep 0.05; done
}

say; say; be_heard
commit first
echo draft > "$me-draft"
note file "$me-draft"
pause 1
say; say; be_heard
pause 2
say
echo '{"type":"result","subtype":"success","result":"answer '$me $(sort -u "$notes/$session.conversation")'"}'
