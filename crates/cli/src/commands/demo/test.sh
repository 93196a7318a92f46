. ./price.sh

failures=0

# expect CENTS PERCENT RESULT
expect() {
    actual=$(discounted "$1" "$2")
    if [ "$actual" = "$3" ]; then
        echo "ok    $2% off $1 is $3"
    else
        echo "FAIL  $2% off $1 should be $3, but is $actual"
        failures=$((failures + 1))
    fi
}

expect 1000 10 900
expect 999 25 749
expect 1995 15 1696

[ "$failures" -eq 0 ]
