/** When requests overlap, only the newest request's answer is used, whatever order the answers arrive in. */
export class Latest {
  private turn = 0;

  async use<Answer>(request: Promise<Answer>, use: (answer: Answer) => unknown): Promise<void> {
    const turn = ++this.turn;
    const answer = await request;
    if (turn === this.turn) await use(answer);
  }
}
