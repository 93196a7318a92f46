# discounted CENTS PERCENT: the price after a discount, to the nearest cent.
discounted() {
    echo $(($1 * (100 - $2) / 100))
}
