// Generated from the Python by `python -m tests.browser.rules`. Do not edit.

/** @import { Kind, Phase, Role, Settings, Value } from "./types.js" */
/** @import { Shape } from "./values.js" */
/**
 * @typedef {{ name: string, kinds: Kind[], shape: Shape, policy: string,
 *   default: Value }} Field
 * @typedef {{ any: Phase[], own: Phase[], binds_facilitators: boolean }} Rule
 */

/** @type {Field[]} */
const ROWS = [
  {"name": "text", "kinds": ["sticker", "action"], "shape": {"type": "Text", "max_len": 20000}, "policy": "all variants", "default": ""},
  {"name": "title", "kinds": ["group"], "shape": {"type": "Text", "max_len": 200}, "policy": "all variants", "default": ""},
  {"name": "color", "kinds": ["sticker"], "shape": {"type": "Matching", "pattern": "aliceblue|antiquewhite|aqua|aquamarine|azure|beige|bisque|black|blanchedalmond|blue|blueviolet|brown|burlywood|cadetblue|chartreuse|chocolate|coral|cornflowerblue|cornsilk|crimson|cyan|darkblue|darkcyan|darkgoldenrod|darkgray|darkgreen|darkgrey|darkkhaki|darkmagenta|darkolivegreen|darkorange|darkorchid|darkred|darksalmon|darkseagreen|darkslateblue|darkslategray|darkslategrey|darkturquoise|darkviolet|deeppink|deepskyblue|dimgray|dimgrey|dodgerblue|firebrick|floralwhite|forestgreen|fuchsia|gainsboro|ghostwhite|gold|goldenrod|gray|green|greenyellow|grey|honeydew|hotpink|indianred|indigo|ivory|khaki|lavender|lavenderblush|lawngreen|lemonchiffon|lightblue|lightcoral|lightcyan|lightgoldenrodyellow|lightgray|lightgreen|lightgrey|lightpink|lightsalmon|lightseagreen|lightskyblue|lightslategray|lightslategrey|lightsteelblue|lightyellow|lime|limegreen|linen|magenta|maroon|mediumaquamarine|mediumblue|mediumorchid|mediumpurple|mediumseagreen|mediumslateblue|mediumspringgreen|mediumturquoise|mediumvioletred|midnightblue|mintcream|mistyrose|moccasin|navajowhite|navy|oldlace|olive|olivedrab|orange|orangered|orchid|palegoldenrod|palegreen|paleturquoise|palevioletred|papayawhip|peachpuff|peru|pink|plum|powderblue|purple|rebeccapurple|red|rosybrown|royalblue|saddlebrown|salmon|sandybrown|seagreen|seashell|sienna|silver|skyblue|slateblue|slategray|slategrey|snow|springgreen|steelblue|tan|teal|thistle|tomato|turquoise|violet|wheat|white|whitesmoke|yellow|yellowgreen|#[0-9a-fA-F]{6}", "meaning": "a lower-case CSS colour name or #rrggbb"}, "policy": "winner by stamp", "default": "yellow"},
  {"name": "place", "kinds": ["sticker", "group"], "shape": {"type": "Pair", "first": {"type": "Matching", "pattern": "[A-Za-z0-9_-]{1,32}", "meaning": "a column id (1 to 32 of A-Z a-z 0-9 _ -)"}, "second": {"type": "Matching", "pattern": "[0-9A-Za-z]{0,1023}[1-9A-Za-z]", "meaning": "an order key (1 to 1,024 of 0-9 A-Z a-z, not ending in 0)"}}, "policy": "winner by stamp", "default": null},
  {"name": "group", "kinds": ["sticker"], "shape": {"type": "Nullable", "shape": {"type": "Matching", "pattern": "[A-Za-z0-9_-]{1,32}:(?:[1-9][0-9]{0,14}|[1-8][0-9]{15}|900[0-6][0-9]{12}|9007[0-0][0-9]{11}|90071[0-8][0-9]{10}|900719[0-8][0-9]{9}|9007199[0-1][0-9]{8}|90071992[0-4][0-9]{7}|900719925[0-3][0-9]{6}|9007199254[0-6][0-9]{5}|90071992547[0-3][0-9]{4}|9007199254740[0-8][0-9]{2}|90071992547409[0-8][0-9]{1}|900719925474099[0-0][0-9]{0}|9007199254740991)", "meaning": "an id such as 'ann:7'"}}, "policy": "winner by stamp", "default": null},
  {"name": "assignee", "kinds": ["action"], "shape": {"type": "Nullable", "shape": {"type": "Text", "max_len": 100}}, "policy": "winner by stamp", "default": null},
  {"name": "done", "kinds": ["action"], "shape": {"type": "Flag"}, "policy": "winner by stamp", "default": false},
  {"name": "deleted", "kinds": ["sticker", "group", "action"], "shape": {"type": "Flag"}, "policy": "winner by stamp", "default": false},
];
export const FIELDS = new Map(ROWS.map((field) => [field.name, field]));
/** @type {Field} */
export const CUSTOM = {"name": "x.", "kinds": ["sticker", "group", "action"], "shape": {"type": "Plain", "text": {"type": "Text", "max_len": 1000}, "max_items": 16}, "policy": "winner by stamp", "default": null};
export const CUSTOM_NAME = {"type": "Matching", "pattern": "x\\.[A-Za-z0-9_.-]{1,62}", "meaning": "'x.' and then 1 to 62 of A-Z a-z 0-9 _ . -"};
export const COLUMN_ID = {"type": "Matching", "pattern": "[A-Za-z0-9_-]{1,32}", "meaning": "a column id (1 to 32 of A-Z a-z 0-9 _ -)"};

/** @type {Record<string, Record<string, Rule>>} */
export const PERMISSIONS = {
  CreateSticker: {"sticker": {"any": ["collect", "group"], "own": [], "binds_facilitators": false}},
  CreateGroup: {"group": {"any": ["group"], "own": [], "binds_facilitators": false}},
  CreateAction: {"action": {"any": ["discuss", "actions"], "own": [], "binds_facilitators": false}},
  EditText: {"sticker": {"any": [], "own": ["collect", "group"], "binds_facilitators": false}, "action": {"any": ["discuss", "actions"], "own": [], "binds_facilitators": false}},
  RenameGroup: {"group": {"any": ["group"], "own": [], "binds_facilitators": false}},
  SetColor: {"sticker": {"any": [], "own": ["collect", "group"], "binds_facilitators": false}},
  Move: {"sticker": {"any": ["group"], "own": ["collect"], "binds_facilitators": false}, "group": {"any": ["group"], "own": [], "binds_facilitators": false}},
  SetGroup: {"sticker": {"any": ["group"], "own": [], "binds_facilitators": false}},
  Delete: {"sticker": {"any": [], "own": ["collect", "group"], "binds_facilitators": false}, "group": {"any": ["group"], "own": [], "binds_facilitators": false}, "action": {"any": ["discuss", "actions"], "own": [], "binds_facilitators": false}},
  Restore: {"sticker": {"any": [], "own": ["collect", "group"], "binds_facilitators": false}, "group": {"any": ["group"], "own": [], "binds_facilitators": false}, "action": {"any": ["discuss", "actions"], "own": [], "binds_facilitators": false}},
  Assign: {"action": {"any": ["discuss", "actions"], "own": [], "binds_facilitators": false}},
  SetDone: {"action": {"any": ["discuss", "actions"], "own": [], "binds_facilitators": false}},
  SetField: {"sticker": {"any": [], "own": ["collect", "group"], "binds_facilitators": false}, "group": {"any": ["group"], "own": [], "binds_facilitators": false}, "action": {"any": ["discuss", "actions"], "own": [], "binds_facilitators": false}},
  Vote: {"vote": {"any": ["vote"], "own": [], "binds_facilitators": true}},
  Unvote: {"vote": {"any": ["vote"], "own": [], "binds_facilitators": true}},
};
/** @type {Phase[]} */
export const PHASES = ["collect", "group", "vote", "discuss", "actions"];
/** @type {Role[]} */
export const ROLES = ["owner", "facilitator", "participant", "viewer"];
/** @type {Role[]} */
export const LEADERS = ["owner", "facilitator"];

/** @type {Settings} */
export const DEFAULT_SETTINGS = {"title": "Board", "mode": "retro", "columns": [["start", "Start"], ["stop", "Stop"], ["continue", "Continue"]], "vote_limit": 3, "show_authors": false, "fields": []};
export const LIMITS = {
  "MAX_COLUMNS": 100,
  "MAX_CUSTOM_FIELDS": 32,
  "MAX_DEPTH": 16,
  "MAX_ENTITIES": 100000,
  "MAX_FRAME_BYTES": 262144,
  "MAX_FRAME_MESSAGES": 500,
  "MAX_HITS": 100,
  "MAX_INVITES": 200,
  "MAX_KEY_LEN": 1024,
  "MAX_LAMPORT_JUMP": 100000,
  "MAX_NAME_LEN": 200,
  "MAX_NEIGHBOURS": 5,
  "MAX_OUTBOX": 10000,
  "MAX_QUERY_LEN": 2000,
  "MAX_REVISIONS": 500,
  "MAX_STATE_BYTES": 1073741824,
  "MAX_STEPS": 100,
  "MAX_SUPERSEDES": 64,
  "MAX_TIMER_S": 86400,
  "MAX_TOKEN_LEN": 8192,
  "MAX_VOTE_LIMIT": 1000,
  "PROTOCOL_VERSION": 1,
  "WINDOW_BYTES": 1048576,
  "WINDOW_MESSAGES": 1000
};
