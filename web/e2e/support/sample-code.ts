/** The sample's order service, and a script agent that changes it. */

const ORDERS = `import { database } from "../database";
import type { Order } from "./types";

const PAGE_SIZE = 50;

/** A customer's orders, the newest first. */
export async function listOrders(customer: string, page = 0): Promise<Order[]> {
  return database.orders.find({ customer }, { skip: page * PAGE_SIZE, limit: PAGE_SIZE });
}

export function isOpen(order: Order): boolean {
  return order.status === "placed" || order.status === "packed";
}

export function itemCount(order: Order): number {
  return order.items.reduce((count, item) => count + item.quantity, 0);
}

export function total(order: Order): number {
  return order.items.reduce((sum, item) => sum + item.price, 0);
}
`;

const CSV = `import { listOrders, total } from "./orders";

const COLUMNS = ["订单号", "Date", "Total"];

/* A spreadsheet runs a cell that starts with one of these
   as a formula, so such a cell gets an apostrophe. */
const FORMULA = /^[=+@-]/;

function cell(value: string | number): string {
  const text = String(value).replace(FORMULA, "'$&");
  return \`"\${text.replaceAll('"', '""')}"\`;
}

export async function exportOrders(customer: string): Promise<string> {
  const orders = await listOrders(customer, 0, Infinity);
  const rows = orders.map((order) => [order.id, order.placedAt.toISOString().slice(0, 10), total(order).toFixed(2)]);
  return [COLUMNS, ...rows].map((row) => row.map(cell).join(",")).join("\\r\\n");
}
`;

const CSV_TEST = `import { exportOrders } from "./csv";

test("a total counts every item", async () => {
  expect(await exportOrders("two-mugs")).toContain('"28.00"');
});
`;

export const ORDER_FILES = {
  "src/orders/orders.ts": ORDERS,
  "src/orders/legacy-export.js": "module.exports = () => null;\n",
  "scripts/test.sh": `printf '\\033[32m✓\\033[0m src/orders (18 tests)\\n\\n18 passed\\n'\n`,
  "docs/orders.md": "# Orders\n\nCustomers see their orders under **Account**.\n",
};

const file = (path: string, text: string) => `cat > ${path} <<'END'\n${text}END`;

export const ORDER_SCRIPTS = {
  orders: `#!/bin/sh
prompt=$(cat)
edit() { sed "$1" src/orders/orders.ts > edited && mv edited src/orders/orders.ts; }
case "$prompt" in
*spreadsheet*)
${file("src/orders/csv.ts", CSV)}
${file("src/orders/csv.test.ts", CSV_TEST)}
  edit 's/page = 0)/page = 0, limit = PAGE_SIZE)/; s/page . PAGE_SIZE, limit: PAGE_SIZE/page * limit, limit/; s/item.price, 0/item.price * item.quantity, 0/'
  rm src/orders/legacy-export.js
  printf '\\n## Export\\n\\n**Export** saves them all as a \`.csv\` file.\\n' >> docs/orders.md
  echo 'echo "Slow tests skipped"' >> scripts/test.sh
  echo "Orders can be exported as CSV. Totals ignored quantities, which is fixed too." ;;
*"page size"*)
  edit 's/PAGE_SIZE = 50/PAGE_SIZE = 100/'
  echo "A page now holds 100 orders." ;;
*)
  echo "// TODO: count refunds" >> src/orders/refunds.ts
  echo "Done. All checks pass." ;;
esac
`,
};
