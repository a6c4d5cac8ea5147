import type { EditorMessage, RunnerMessage } from "../protocol/runner";

type Question = RunnerMessage extends infer Each ? (Each extends { id: number } ? Omit<Each, "id"> : never) : never;

/** The IPC channel to the editor that forked this process. */
export class EditorChannel {
  private readonly answers = new Map<number, (value: string | undefined) => void>();
  private asked = 0;

  private constructor(private readonly cancel: () => void) {
    process.on("message", this.receive).on("disconnect", this.cancelAll);
  }

  static open(cancel: () => void): EditorChannel | undefined {
    return process.send ? new EditorChannel(cancel) : undefined;
  }

  tell(message: RunnerMessage): void {
    if (process.connected) process.send?.(message, undefined, undefined, () => {});
  }

  ask(question: Question): Promise<string | undefined> {
    if (!process.connected) return Promise.resolve(undefined);
    const id = ++this.asked;
    this.tell({ ...question, id });
    return new Promise((resolve) => this.answers.set(id, resolve));
  }

  /** Lets the process end once its messages are sent. */
  close(): void {
    process.off("message", this.receive).off("disconnect", this.cancelAll);
  }

  private readonly receive = (message: EditorMessage): void => {
    if (message.type === "cancel") this.cancelAll();
    else this.answers.get(message.id)?.(message.value);
  };

  private readonly cancelAll = (): void => {
    this.cancel();
    for (const answer of this.answers.values()) answer(undefined);
  };
}
