/** Remembers the values of the keys that were asked for most recently. */
export class Recent<Value> {
  private readonly kept = new Map<string, Value>();

  constructor(private readonly most: number) {}

  get(key: string, make: () => Value): Value {
    const value = this.kept.get(key) ?? make();
    this.kept.delete(key);
    this.kept.set(key, value);
    const [oldest = ""] = this.kept.keys();
    if (this.kept.size > this.most) this.kept.delete(oldest);
    return value;
  }

  values(): Value[] {
    return [...this.kept.values()];
  }

  clear(): void {
    this.kept.clear();
  }
}
