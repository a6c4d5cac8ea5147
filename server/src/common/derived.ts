/** Memoises `derive` by its argument, such as a graph. Each cached value lives as long as that object does. */
export function derived<From extends object, Value>(derive: (from: From) => Value): (from: From) => Value {
  const cache = new WeakMap<From, Value>();
  return (from) => {
    const value = cache.get(from) ?? derive(from);
    cache.set(from, value);
    return value;
  };
}
