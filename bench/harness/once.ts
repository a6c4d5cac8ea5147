/** Does each piece of work once, so that rows can share a project or a peer's timing and still run alone. */
export function once<Result>(): (key: string, work: () => Promise<Result>) => Promise<Result> {
  const results = new Map<string, Promise<Result>>();
  return (key, work) => {
    const result = results.get(key) ?? work();
    results.set(key, result);
    return result;
  };
}
