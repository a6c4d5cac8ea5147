/** A cache of limited size that evicts the least recently used key. */
export class Recent<Value> {
  private readonly cache = new Map<string, Value>();

  constructor(private readonly capacity: number) {}

  get(key: string, make: () => Value): Value {
    const value = this.cache.get(key) ?? make();
    this.cache.delete(key);
    this.cache.set(key, value);
    const [oldest = ""] = this.cache.keys();
    if (this.cache.size > this.capacity) this.cache.delete(oldest);
    return value;
  }

  values(): Value[] {
    return [...this.cache.values()];
  }

  clear(): void {
    this.cache.clear();
  }
}
