/** Caches what is worked out from an object, such as a graph, for as long as that object lives. */
export function derived<From extends object, Value>(derive: (from: From) => Value): (from: From) => Value {
  const kept = new WeakMap<From, Value>();
  return (from) => {
    const value = kept.get(from) ?? derive(from);
    kept.set(from, value);
    return value;
  };
}
