/** Makes a file named `waiting` and works until `release` appears beside it. */
export const patient = `#!/bin/sh
touch waiting
echo "Reading the rounding code"
until [ -e release ]; do sleep 0.05; done
rm release waiting
echo "rounded" > price.txt
echo "TOKEN=1" > .env
echo
echo "Fixed the rounding."
`;

export const failing = `#!/bin/sh
seq 10 >&2
echo "the compiler is missing" >&2
exit 3
`;

export const writer = `#!/bin/sh
cat > prompt.txt
echo "Wrote it down."
`;
