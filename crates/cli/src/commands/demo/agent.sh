#!/bin/sh -e
# The demo's agent. It is a script, not a model, and knows how to fix one bug.

# The pauses are for the person who is watching.
say() {
    printf '%s\n' "$1"
    sleep 1
}

say "I am a script that stands in for a model. First, the tests: sh test.sh"
if sh test.sh; then
    printf '\n%s\n' "The tests pass, and the rounding bug is the only one that this script can fix."
    exit
fi
sleep 1

say "One fails. Integer division drops the fraction of a cent, so 1695.75 becomes 1695."
say "Adding half of the divisor first rounds to the nearest cent. Editing price.sh."
git apply <<'PATCH'
--- a/price.sh
+++ b/price.sh
@@ -2,3 +2,3 @@
 discounted() {
-    echo $(($1 * (100 - $2) / 100))
+    echo $((($1 * (100 - $2) + 50) / 100))
 }
PATCH

say "The tests again: sh test.sh"
sh test.sh
sleep 1

printf '\n%s\n' "Discounted prices now round to the nearest cent instead of down. All three tests pass."
