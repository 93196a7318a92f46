/** Works something out from cached data once, however many components ask. The data must never be mutated. */
export function derived<Data extends object, Result>(derive: (data: Data) => Result): (data: Data) => Result {
  const results = new WeakMap<Data, Result>();
  return (data) => {
    if (!results.has(data)) results.set(data, derive(data));
    return results.get(data)!;
  };
}
