/** A file's description. A state holds it as the JSON of `[name, type, size, digest, id]`. */

import { formatNumber } from "../../values.js";
import { isFileId, isFileName, matches, unless } from "../checks.js";
import { isReplaced, REGISTER } from "./register.js";

/** @import { FieldType } from "./index.js" */

const MAX_STORED_LEN = 2048;
const KEYS = ["name", "type", "size", "digest", "id"];
const ERASED = JSON.stringify(["", "application/octet-stream", 0, "0".repeat(64), null]);

/** The file that a stored value describes, or null if it has another form. @param {unknown} stored */
function fileIn(stored) {
  if (typeof stored !== "string" || stored.length > MAX_STORED_LEN) return null;
  try {
    const [name, type, size, digest, id] = JSON.parse(stored);
    const isSound =
      isFileName(name) &&
      matches(/^[a-z0-9][a-z0-9.+_-]{0,99}\/[a-z0-9][a-z0-9.+_-]{0,99}$/, type) &&
      Number.isSafeInteger(size) &&
      size >= 0 &&
      matches(/^[0-9a-f]{64}$/, digest) &&
      (id === null || isFileId(id)) &&
      JSON.stringify([name, type, size, digest, id]) === stored;
    return isSound ? Object.freeze({ name, type, size, digest, id }) : null;
  } catch {
    return null;
  }
}

/** @type {FieldType} */
export const FILE = {
  ...REGISTER,
  name: "file",
  blank: ERASED,
  check({ max_bytes, types }, stored) {
    const file = fileIn(stored);
    if (!file) return { text: "must be a file, as upload gives it" };
    if (file.size > max_bytes) {
      return { text: `must be a file of at most ${formatNumber(max_bytes)} bytes`, tooLarge: true };
    }
    if (!types || stored === ERASED) return undefined;
    const fits = types.includes(file.type) || types.includes(`${file.type.split("/")[0]}/*`);
    return unless(fits, `a file of type ${types.join(" or ").slice(0, 200)}, not ${file.type}`);
  },
  toStored(_, file) {
    const hasKeys = Object.keys(file ?? {}).length === KEYS.length;
    const parts = KEYS.map((key) => file?.[key]);
    const isPlain = parts.every((part) => part === null || /string|number/.test(typeof part));
    return hasKeys && isPlain ? JSON.stringify(parts) : undefined;
  },
  toShown: (_, stored) => fileIn(stored),
  isWithdrawn: isReplaced,
};
