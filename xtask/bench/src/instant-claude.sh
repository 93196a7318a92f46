#!/bin/sh
# Speaks enough of Claude Code's stream-json to finish a turn at once.
if [ "$1" = --version ]; then echo '2.1.358 (Claude Code)'; exit; fi
while read -r line; do
    case $line in *'"type":"user"'*) break ;; esac
done
echo '{"type":"system","subtype":"init","session_id":"00000000-0000-4000-8000-000000000000","model":"instant"}'
echo '{"type":"assistant","message":{"id":"msg_1","model":"instant","content":[{"type":"text","text":"Hello."}]}}'
echo '{"type":"result","subtype":"success","is_error":false,"terminal_reason":"completed","result":"Hello."}'
