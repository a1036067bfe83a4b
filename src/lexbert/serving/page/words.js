// All of the page's text, as [English, Chinese]. Messages from the server are in English.
// A key that ends in "More" holds the longer explanation of the key without that ending.

/**
 * A text with values in it, as a function in each language.
 * @template {unknown[]} Values
 * @typedef {[english: (...values: Values) => string, chinese: (...values: Values) => string]} Message
 */

/** @param {number} number */
const n = (number) => number.toLocaleString("en");

/** @type {(number: number, noun: string, plural?: string) => string} */
const counted = (number, noun, plural = `${noun}s`) => `${n(number)} ${number === 1 ? noun : plural}`;

/** @type {(part: number, whole: number) => string} */
const percent = (part, whole) => `${Math.round((100 * part) / whole)}%`;

/** @satisfies {Record<string, [english: string, chinese: string] | Message<never>>} */
const WORDS = {
  open: ["Add texts", "添加文本"],
  texts: ["Texts", "文本"],
  counts: ["Counts", "统计"],
  dictionary: ["Dictionary", "词典"],
  download: ["Download", "下载"],
  api: ["The HTTP API", "HTTP 接口"],
  cancel: ["Cancel", "取消"],
  previous: ["Previous", "上一页"],
  next: ["Next", "下一页"],
  /** @type {Message<[first: number, last: number, all: number]>} */
  range: [
    (first, last, all) => `${n(first)}–${n(last)}${all ? ` of ${n(all)}` : ""}`,
    (first, last, all) => `第 ${n(first)}–${n(last)} 条${all ? `，共 ${n(all)} 条` : ""}`,
  ],
  nothing: ["Nothing matches.", "没有符合条件的内容。"],
  offline: [
    "The server does not answer, so nothing can be changed now. What the page shows is saved.",
    "服务器没有响应，暂时无法修改。页面上已显示的内容都已保存。",
  ],
  /** @type {Message<[why: string]>} */
  refused: [(why) => why, (why) => `未能完成。原因：${why}`],
  changeChoices: [
    "With these choices the file cannot be read. Change them, or the file.",
    "按当前的选择无法读取此文件，请修改上面的选项或文件。",
  ],
  token: ["Token", "访问令牌"],
  tokenMore: [
    "The server printed it when it started, or was given it as LEXBERT_TOKEN.",
    "服务器启动时打印的令牌，或 LEXBERT_TOKEN 的值。",
  ],
  wrongToken: ["That is not the server's token.", "令牌不正确。"],
  signIn: ["Continue", "继续"],

  welcome: ["Find the names in your texts, and correct what is wrong", "找出文本中的名称，错了随手就改"],
  step1: ["1. Add texts", "1. 添加文本"],
  step1More: [
    "Paste them, or open a spreadsheet. The model marks the names that it finds.",
    "粘贴文本或打开表格，模型会标出它找到的名称。",
  ],
  step2: ["2. Correct", "2. 纠正"],
  step2More: [
    "Select a name that it missed, or click a wrong one. Fix it there, or everywhere.",
    "选中漏掉的名称，或点击标错的。可以只改一处，也可以处处生效。",
  ],
  step3: ["3. Download", "3. 下载"],
  step3More: [
    "Get your table back with the names, and train a better model on your corrections.",
    "取回带有名称的表格，再用你的纠正训练更好的模型。",
  ],
  paste: ["Paste texts here, one on each line", "在此粘贴文本，每行一条"],
  pasted: ["Pasted", "粘贴于"],
  pasteFirst: ["Paste some text, or open a file.", "请先粘贴文本，或打开文件。"],
  tag: ["Tag", "开始识别"],
  openFile: ["Open a file", "打开文件"],
  example: ["Try an example", "试试示例"],
  /** @type {Message<[name: string]>} */
  reading: [(name) => `Reading ${name}…`, (name) => `正在读取 ${name}…`],
  formats: [
    "Excel, CSV, JSON Lines or plain text, with up to 100,000 rows.",
    "支持 Excel、CSV、JSON Lines 和纯文本，最多 100,000 行。",
  ],
  /** @type {Message<[file: string]>} */
  kept: [
    (file) => `Texts and reviews are kept on the server, in ${file}`,
    (file) => `文本和审核结果保存在服务器的 ${file}`,
  ],
  /** @type {Message<[name: string, limit: number]>} */
  tooLarge: [
    (name, limit) => `${name} is over the limit of ${limit} MiB. Split it.`,
    (name, limit) => `${name} 超过了 ${limit} MiB 的上限，请拆分后再打开。`,
  ],
  sheet: ["Sheet", "工作表"],
  header: ["Row of the headings", "表头所在的行"],
  headerMore: [
    "Only the rows under the headings are tagged. If your table has none, add them first.",
    "只识别表头以下的行。如果表格没有表头，请先加上。",
  ],
  textColumn: ["Column of the texts", "文本所在的列"],
  openTable: ["Open", "打开"],
  automatic: ["(automatic)", "（自动）"],
  none: ["(none)", "（无）"],

  collection: ["Collection of texts", "文本集"],
  progress: ["Progress", "进度"],
  /** @type {Message<[done: number, all: number]>} */
  tagging: [(done, all) => `Tagging: ${n(done)} of ${n(all)}`, (done, all) => `正在识别：${n(done)} / ${n(all)}`],
  /** @type {Message<[all: number, done: number]>} */
  size: [
    (all, done) => `${counted(all, "text")}, ${n(done)} reviewed`,
    (all, done) => `共 ${n(all)} 条，已审核 ${n(done)} 条`,
  ],
  /** @type {Message<[why: string]>} */
  stopped: [(why) => `Tagging has stopped: ${why}`, (why) => `识别已暂停：${why}`],
  /** @type {Message<[right: number, all: number]>} */
  agreement: [
    (right, all) => `The model was right in ${n(right)} of ${counted(all, "review")} (${percent(right, all)}).`,
    (right, all) => `已审核的 ${n(all)} 条中，模型原本答对 ${n(right)} 条（${percent(right, all)}）。`,
  ],
  /** @type {Message<[right: number, all: number]>} */
  lately: [
    (right, all) => `In the last ${all}: ${percent(right, all)}.`,
    (right, all) => `最近 ${all} 条：${percent(right, all)}。`,
  ],
  searchTexts: ["Search the texts", "搜索文本"],
  type: ["Type", "类型"],
  anyType: ["Any type", "所有类型"],
  score: ["Score", "得分"],
  anyScore: ["Any score", "所有得分"],
  /** @type {Message<[score: number]>} */
  below: [(score) => `Score below ${score}`, (score) => `得分低于 ${score}`],
  reviewState: ["Review", "审核状态"],
  anyState: ["Reviewed or not", "所有状态"],
  notReviewed: ["Not reviewed", "未审核"],
  reviewed: ["Reviewed", "已审核"],
  order: ["Order", "排序"],
  byDoubt: ["Least certain first", "最没把握的在前"],
  byFile: ["As in the file", "按文件顺序"],
  howTo: [
    "Select characters to add a name. Click a name to change or delete it. Keys…",
    "选中文字即可添加名称，点击名称可修改或删除。快捷键…",
  ],
  keys: [
    "↑ ↓ choose a text. ← → move in it, and with Shift they select. [ and ] go from name to name. Enter corrects the selection, and 1 to 9 then choose its type. Space confirms the text and goes on.",
    "↑ ↓ 选择文本。← → 在文本中移动，按住 Shift 可选中文字。[ 和 ] 在名称之间跳转。Enter 纠正选中的内容，再按 1 到 9 选择类型。空格确认本条并跳到下一条。",
  ],
  confirm: ["Looks right", "确认无误"],
  withdraw: ["Withdraw", "撤回"],
  waiting: ["Tagging…", "识别中…"],
  onlyHere: ["Only here. The text then counts as reviewed.", "只改这一处（本条将记为已审核）"],
  tagHere: ["Tag it", "标为此类型"],
  nestHere: ["Keep both", "两者都保留"],
  /** @type {Message<[words: string[]]>} */
  replaces: [(words) => `It takes the place of ${words.join(", ")}.`, (words) => `将取代 ${words.join("、")}。`],
  conflict: [
    "That text has changed meanwhile, so your correction was not saved. Look at it again.",
    "这条文本的结果刚刚变了，你的纠正没有保存。请再看一遍。",
  ],
  deleteHere: ["Delete it", "删除"],
  everywhere: ["Everywhere. You see the effect first.", "处处生效（先预览影响）"],
  notInDictionary: ["Not in the dictionary", "词典中没有这个词"],
  /** @type {Message<[list: string]>} */
  inDictionary: [(list) => `In the dictionary: ${list}`, (list) => `词典中：${list}`],

  strength: ["Strength", "强度"],
  curated: ["Usually", "通常是"],
  force: ["Always", "总是"],
  block: ["Never", "绝不是"],
  bulk: ["Perhaps", "可能是"],
  curatedMore: [
    "Add: it is this type, unless its context says otherwise.",
    "添加：除非上下文明显不符，否则标为此类型。",
  ],
  forceMore: ["Force: it is this type in every context.", "强制：无论上下文如何，都标为此类型。"],
  blockMore: ["Block: it is not this type in any context.", "屏蔽：无论上下文如何，都不标为此类型。"],
  bulkMore: ["A weak hint, as from a long list with mistakes.", "弱提示：适合可能有错的大词表。"],
  word: ["Word", "词"],
  id: ["Id", "编码"],
  name: ["Standard name", "标准名称"],
  alias: ["Aliases", "别名"],
  idOptional: ["Id (optional)", "编码（可选）"],
  nameOptional: ["Alias of (optional)", "是谁的别名（可选）"],
  isPattern: ["A regular expression", "正则表达式"],
  matchCase: ["Match case", "区分大小写"],
  newType: ["A new type", "新类型"],
  /** @type {Message<[type: string, types: string[]]>} */
  unknownType: [
    (type, types) => `There is no type ${type}. Use one of ${types.join(", ")}, or tick “A new type”.`,
    (type, types) => `没有 ${type} 这个类型。请使用 ${types.join("、")} 之一，或勾选“新类型”。`,
  ],
  addWord: ["Add a word", "添加词"],
  editWord: ["Edit a word", "编辑词"],
  /** @type {Message<[word: string, type: string]>} */
  removeWord: [(word, type) => `Remove ${word} (${type})`, (word, type) => `删除 ${word}（${type}）`],
  apply: ["Apply", "应用"],
  trying: ["Trying it on your texts…", "正在你的文本上试验…"],
  /** @type {Message<[count: number]>} */
  wouldChange: [
    (count) => `This changes ${count ? counted(count, "text") : "no text"}.`,
    (count) => (count ? `这会改变 ${n(count)} 条文本。` : "这不会改变任何文本。"),
  ],
  /** @type {Message<[count: number]>} */
  wouldChangeSoFar: [
    (count) => `This changes ${counted(count, "text")} so far.`,
    (count) => `目前已发现 ${n(count)} 条文本会改变。`,
  ],
  /** @type {Message<[done: number, all: number]>} */
  tried: [
    (done, all) => `Tried ${n(done)} of ${n(all)}. You need not wait.`,
    (done, all) => `已试验 ${n(done)} / ${n(all)} 条，不必等待。`,
  ],
  /** @type {Message<[count: number]>} */
  firstOnly: [(count) => `Only the first ${count} are shown.`, (count) => `只显示前 ${count} 条。`],
  /** @type {Message<[count: number]>} */
  wouldFix: [
    (count) => `It helps the model with ${counted(count, "review")}.`,
    (count) => `模型将更符合 ${n(count)} 条审核结果。`,
  ],
  otherCollection: ["A text of another collection", "其他文本集中的文本"],
  /** @type {Message<[count: number]>} */
  wouldBreak: [
    (count) => `The model would go against ${counted(count, "review")}. Reviewed texts stay as they are.`,
    (count) => `模型将与 ${n(count)} 条审核结果相矛盾。已审核的文本本身不会变。`,
  ],
  breaksNone: ["It goes against no review.", "不与任何审核结果矛盾。"],
  breaks: ["goes against your review", "与审核结果矛盾"],
  fixes: ["agrees with your review", "与审核结果一致"],
  /** @type {Message<[number: number]>} */
  textNumber: [(number) => `Text ${number}`, (number) => `第 ${number} 条`],
  before: ["Before", "修改前"],
  after: ["After", "修改后"],
  removed: ["Removed", "已删除"],
  /** @type {Message<[count: number]>} */
  andMore: [(count) => ` and ${n(count)} more`, (count) => ` 及另外 ${n(count)} 条`],
  /** @type {Message<[edit: string]>} */
  saved: [(edit) => `Saved: ${edit}`, (edit) => `已保存：${edit}`],
  /** @type {Message<[edit: string]>} */
  undone: [(edit) => `Undone: ${edit}`, (edit) => `已撤销：${edit}`],
  hide: ["Hide", "隐藏"],
  undo: ["Undo", "撤销"],
  /** @type {Message<[edit: string]>} */
  undoEarlier: [(edit) => `Undo ${edit}`, (edit) => `再撤销 ${edit}`],

  searchCounts: ["Search names, ids and types", "搜索名称、编码或类型"],
  countName: ["Name", "名称"],
  mentions: ["Mentions", "出现次数"],
  textCount: ["Texts", "文本数"],
  variants: ["Spellings", "写法"],
  searchEntries: ["Search words, ids and standard names", "搜索词、编码或标准名称"],
  edit: ["Edit", "编辑"],
  addAlias: ["Add an alias", "添加别名"],
  remove: ["Remove", "删除"],
  importFile: ["Import a file", "导入文件"],
  import: ["Import", "导入"],
  typeOfAll: ["Or one type for all", "或统一指定类型"],
  tableName: ["Table name, if not the file's", "词表名称（默认为文件名）"],
  /** @type {Message<[table: string, removed: number, renamed: number, recoded: number, orphaned: number]>} */
  wouldReplace: [
    (table, removed, renamed, recoded, orphaned) =>
      `This replaces the table ${table}: ${n(removed)} removed, ${n(renamed)} renamed, ${n(recoded)} re-coded, and ${n(orphaned)} of your aliases left with no id. `,
    (table, removed, renamed, recoded, orphaned) =>
      `这将替换词表 ${table}：删除 ${n(removed)} 个，改名 ${n(renamed)} 个，改编码 ${n(recoded)} 个，另有 ${n(orphaned)} 个手动添加的别名将失去编码。`,
  ],
  /** @type {Message<[read: number, added: number]>} */
  wouldImport: [
    (read, added) => `${counted(read, "entry", "entries")} read, of which ${n(added)} will be new. The first ones:`,
    (read, added) => `读到 ${n(read)} 个词条，其中 ${n(added)} 个是新增的。前几条如下：`,
  ],
  /** @type {Message<[count: number]>} */
  imported: [(count) => `Imported ${counted(count, "entry", "entries")}.`, (count) => `已导入 ${n(count)} 个词条。`],
  suggestions: ["Suggestions", "建议"],
  suggestionsMore: [
    "Names that the model is sure of in your texts, and that the dictionary lacks.",
    "模型在文本中很有把握、而词典里还没有的名称。",
  ],
  noSuggestions: ["There are none now.", "暂时没有。"],
  accept: ["Accept", "接受"],
  /** @type {Message<[name: string]>} */
  asAlias: [(name) => `As an alias of ${name}`, (name) => `作为 ${name} 的别名`],
  dismiss: ["Dismiss", "忽略"],

  results: ["Your table, with the names", "带有名称的表格"],
  resultsMore: [
    "It keeps your columns. A reviewed text has your names in place of the model's.",
    "保留你原有的各列。已审核的文本以你的结果为准。",
  ],
  stillTagging: ["You can download it once all its texts are tagged.", "全部文本识别完后即可下载。"],
  writing: ["Writing the file…", "正在生成文件…"],
  isExport: [
    "This model is an export, which cannot be trained. For MODEL, give the one that it was exported from.",
    "当前模型是导出版本，无法继续训练。请把 MODEL 换成导出前的模型。",
  ],
  deleteTexts: ["Delete these texts", "删除这批文本"],
  /** @type {Message<[name: string]>} */
  reallyDelete: [
    (name) => `Delete ${name} from the workbench? Reviewed texts are kept for training.`,
    (name) => `从工作台删除 ${name}？已审核的文本仍会保留，用于训练。`,
  ],
  retrain: ["A better model, from your reviews", "用审核结果训练更好的模型"],
  noReviews: ["No text has been reviewed yet.", "还没有审核过的文本。"],
  scoreMore: [
    "The least certain texts come first, so the model does better on the rest than this score says.",
    "最没把握的文本排在最前，所以模型在其余文本上的表现会好于这个比例。",
  ],
  downloadReviews: ["Download reviews.jsonl", "下载 reviews.jsonl"],
  retrainMore: [
    "Then stop the server, and run these in the folder of that file. The new model finds your texts and reviews.",
    "然后停止服务器，在该文件所在的文件夹运行以下命令。新模型会沿用你的文本和审核结果。",
  ],
};

export const language = navigator.language.startsWith("zh") ? "zh" : "en";

const chosen = Object.fromEntries(Object.entries(WORDS).map(([key, both]) => [key, both[language === "zh" ? 1 : 0]]));

/** The texts in the browser's language. */
export const t = /** @type {{ [Key in keyof typeof WORDS]: (typeof WORDS)[Key][0] }} */ (chosen);

/**
 * Like `t[key]`, for a key from index.html, which the type checker does not read.
 * @param {string} key
 */
export function translate(key) {
  const text = chosen[key];
  if (typeof text !== "string") throw new TypeError(`words.js has no text for ${key}.`);
  return text;
}
