// The Delta log that Fabric publishes in OneLake for a Warehouse table.
import { posix } from "node:path";
import { unescape as percentDecoded } from "node:querystring";
import * as z from "zod/mini";
import { parsedJson } from "../../common/json";
import type { ObjectName } from "../../estate/identity";
import type { HttpClient, HttpRequest } from "../../network/http/client";
import { type HttpReply, hasStatus, jsonOf, textOf } from "../../network/http/reply";

export interface Commit {
  readonly name: string;
  /** To the second, as OneLake reports it. */
  readonly publishedAtMilliseconds: number;
}

/** The combined effect of some commits on a table. Paths are relative to the table's directory. */
export interface Changes {
  /** False if the commits only created, altered or compacted the table. */
  readonly changesRows: boolean;
  /** The files added with changed rows, newest first. A file that only lost rows counts, as Delta adds it again. */
  readonly written: readonly string[];
  /** The files that the commits add and do not later remove. */
  readonly live: readonly string[];
}

const listing = z.object({ paths: z.array(z.object({ name: z.string(), lastModified: z.string() })) });
const file = z.nullish(
  z.object({
    path: z.pipe(
      z.string(),
      z.transform((path) => percentDecoded(path)),
    ),
    dataChange: z._default(z.boolean(), true),
  }),
);
const action = z.object({ add: file, remove: file });

export class DeltaLog {
  private readonly oneLake: HttpClient;
  private readonly workspaceId: string;
  private readonly table: readonly string[];

  constructor(oneLake: HttpClient, workspaceId: string, warehouseId: string, { schema, object }: ObjectName) {
    this.oneLake = oneLake;
    this.workspaceId = workspaceId;
    this.table = [warehouseId, "Tables", schema, object];
  }

  /** The table's commits, oldest first. A table that was never published has none. */
  async commits(signal: AbortSignal): Promise<Commit[]> {
    const first = this.listing([...this.table, "_delta_log"], signal);
    const next = ({ headers }: HttpReply): HttpRequest | undefined => {
      const continuation = headers["x-ms-continuation"];
      return continuation ? { ...first, query: { ...first.query, continuation } } : undefined;
    };
    const commits: Commit[] = [];
    try {
      for await (const page of this.oneLake.pages(first, next)) {
        for (const { name, lastModified } of jsonOf(page, listing).paths) {
          if (/\/\d+\.json$/.test(name))
            commits.push({ name: posix.basename(name), publishedAtMilliseconds: Date.parse(lastModified) });
        }
      }
    } catch (error) {
      if (!hasStatus(error, 404)) throw error;
    }
    return commits.sort((left, right) => (left.name < right.name ? -1 : 1));
  }

  async changesIn(commits: readonly Commit[], signal: AbortSignal): Promise<Changes> {
    const live = new Set<string>();
    const written: string[] = [];
    let changesRows = false;
    for (const { name } of commits) {
      const lines = textOf(await this.oneLake.send({ path: this.pathOf(`_delta_log/${name}`), signal })).split("\n");
      const actions = lines.filter((line) => line.trim()).map((line) => action.parse(parsedJson(line)));
      changesRows ||= actions.some(({ add, remove }) => add?.dataChange || remove?.dataChange);
      // A commit that changes a file's deletion vector removes the file and adds it again.
      for (const { remove } of actions) if (remove) live.delete(remove.path);
      for (const { add } of actions) {
        if (add) live.add(add.path);
        if (add?.dataChange) written.push(add.path);
      }
    }
    return { changesRows, written: written.reverse(), live: [...live] };
  }

  /** When a file of the table was written, to the second. */
  async writtenAtMilliseconds(file: string, signal: AbortSignal): Promise<number> {
    const { headers } = await this.oneLake.send({ method: "HEAD", path: this.pathOf(file), signal });
    return Date.parse(headers["last-modified"] ?? "");
  }

  /** OneLake's clock, to the second. The request lists the Warehouse, as the table may not be there yet. */
  async nowMilliseconds(signal: AbortSignal): Promise<number> {
    const { headers } = await this.oneLake.send(this.listing(this.table.slice(0, 1), signal));
    return Date.parse(headers.date ?? "");
  }

  private listing(directory: readonly string[], signal: AbortSignal): HttpRequest {
    const query = { resource: "filesystem", recursive: "false", directory: directory.join("/") };
    return { path: this.workspaceId, query, signal };
  }

  private pathOf(file: string): string {
    return [this.workspaceId, ...this.table, ...file.split("/")].map(encodeURIComponent).join("/");
  }
}
