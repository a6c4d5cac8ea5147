import type { EstateChoice } from "../command/estate-choice";
import { FileReading } from "../common/file-reading";
import { HeddleError } from "../common/problem";
import { isOnFabric } from "../engines/fabric/definition";
import { FABRIC_KEYS } from "../engines/fabric/settings";
import type { EstateSettings } from "../estate/settings";
import { plainText } from "../project/yaml/node";
import { workspaceEstate } from "./workspace-config";

/** The estate as --workspace, --catalogue and --environment change it. */
export function withFabricOptions(estate: EstateSettings, choice: EstateChoice): EstateSettings {
  let settings = estate;
  for (const option of ["workspace", "catalogue", "environment"] as const) {
    const written = choice[option];
    if (written === undefined) continue;
    if (!isOnFabric(settings)) {
      throw new HeddleError({
        code: "option_needs_fabric",
        message: `--${option} applies only to a fabric estate, and ${estate.name} is a ${estate.engine.name} estate.`,
        help: "Leave it out, or choose another estate with --estate.",
      });
    }
    const line = new FileReading("", written);
    const value = line.attempt(() => FABRIC_KEYS[option].type.read(plainText(written, 0), `--${option}`, line));
    if (value === undefined) throw new HeddleError(line.problems.map(({ code, message }) => ({ code, message })));
    // A different workspace gets a different estate name, so that its runs are recorded separately.
    const moved = option === "workspace" && value !== settings.workspace;
    settings = { ...settings, [option]: value, name: moved ? workspaceEstate(value).name : settings.name };
  }
  return settings;
}
