// The `files` and `folder` sources of a table.
import type { Column } from "../../estate/definition";
import { dottedName } from "../../estate/identity";
import { HeddleError } from "../../estate/problem";
import type { FilesSource, FolderSource } from "../../estate/source";
import type { NodeResult } from "../../run/executor";
import type { ReadContext, SourceContext, SourceReader } from "../source";
import { consumeFiles, filesLeft } from "./after-load";
import { describeFiles, publishFiles } from "./batch";
import { assertUnchanged } from "./fingerprint";
import { type Inbox, openInbox } from "./inbox";
import { type Arrivals, arrivals, Ledger } from "./ledger";
import { folderFiles, relativeName } from "./listing";

export class FilesReader implements SourceReader {
  constructor(private readonly source: FilesSource | FolderSource) {}

  async describe(context: SourceContext): Promise<Column[]> {
    const inbox = await this.inbox(context);
    const files = inbox.files.filter(({ size }) => size > 0 || !context.definition.incremental);
    if (files.length === 0) throw inbox.whenEmpty();
    return describeFiles(files, this.source, context);
  }

  async read(context: ReadContext): Promise<Pick<NodeResult, "details">> {
    const { definition, body, request, signal } = context;
    const inbox = await this.inbox(context);
    const { afterLoad } = inbox;
    const previous = Ledger.from(context.position);
    if (request.reload && previous.consumed) throw consumedAlready();

    const whole = request.reload || !definition.incremental;
    const appends = definition.primaryKey.length === 0 && !body.replaceKey && !body.cursor;
    let ledger = whole ? new Ledger() : previous;
    const { files, entries }: Arrivals = definition.incremental
      ? await arrivals(inbox.files, ledger, { format: this.source, signal, appends, consumes: afterLoad !== undefined })
      : { files: inbox.files, entries: inbox.files.map(({ name, size, stamp }) => ({ name, size, stamp })) };
    if (whole && files.length === 0) throw inbox.whenEmpty();

    let committed = context.position;
    if (files.length > 0) {
      const before = ledger;
      await publishFiles(files, this.source, context, (rejected) => {
        assertUnchanged(files);
        const marked = entries.map((entry) =>
          rejected.has(entry.name) ? { ...entry, hadRejects: true as const } : entry,
        );
        ledger = before.with(marked, afterLoad !== undefined);
        committed = ledger.position();
        return committed;
      });
    } else {
      ledger = ledger.with(entries);
    }

    const loaded = inbox.files.filter(({ name, stamp }) => ledger.entries.get(name)?.stamp === stamp);
    const commit = async (): Promise<void> => {
      if (ledger.position() === (committed ?? new Ledger().position())) return;
      committed = ledger.position();
      await context.advance(committed);
    };
    if (!afterLoad) return commit().then(() => ({}));

    ledger = ledger.with([], loaded.length > 0);
    await commit();
    const report = await consumeFiles(
      inbox,
      afterLoad,
      loaded,
      ({ name }) => ledger.entries.get(name)?.hadRejects === true,
    );
    // A file that has gone is forgotten, so that the next delivery under its name is loaded whatever it holds.
    const left = new Set(report.failed.map(({ file }) => file));
    ledger = ledger.only(({ name }) => left.has(name));
    await commit();
    for (const note of filesLeft(report)) context.note(note);
    return { details: { after_load: report } };
  }

  private async inbox({ site, host, folderDirectory }: SourceContext): Promise<Inbox> {
    if (this.source.kind === "files") return openInbox(site.root, this.source, host);
    const base = folderDirectory(this.source.folder);
    const message = `The Folder ${dottedName(this.source.folder)} holds no files.`;
    const help = "Load it first. A table that is built before then needs a `Schema`.";
    const visible = folderFiles(base).filter(({ name }) => !/(^|\/)\./.test(name));
    return {
      base,
      files: visible.map((file) => ({ ...file, name: relativeName(site.root, file.path) })),
      whenEmpty: () => new HeddleError({ code: "no_files", message, help }),
    };
  }
}

function consumedAlready(): HeddleError {
  return new HeddleError({
    code: "files_consumed",
    message: "`after load` has taken this table's files away, so a reload could not bring its rows back.",
    help: "Load it without --reload.",
  });
}
