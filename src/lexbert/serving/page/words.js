// All of the page's text, as [English, Chinese]. The wordings of the server's codes are in messages.json.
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

/** @param {Record<string, number>} counts */
const tally = (counts) => Object.entries(counts).map(([name, count]) => `${name} × ${n(count)}`);

/** @type {(seconds: number) => [amount: number, unit: 0 | 1 | 2]} In seconds, minutes or hours. */
function rounded(seconds) {
  if (seconds < 55) return [5 * Math.ceil(seconds / 5), 0];
  return seconds < 5400 ? [Math.round(seconds / 60), 1] : [Math.round(seconds / 3600), 2];
}

/** @param {number} seconds */
function duration(seconds) {
  const [amount, unit] = rounded(seconds);
  return counted(amount, /** @type {const} */ (["second", "minute", "hour"])[unit]);
}

/** @param {number} seconds */
function chineseDuration(seconds) {
  const [amount, unit] = rounded(seconds);
  return `${amount} ${["秒", "分钟", "小时"][unit]}`;
}

/** @satisfies {Record<string, [english: string, chinese: string] | Message<never>>} */
const WORDS = {
  open: ["Add texts", "添加文本"],
  texts: ["Texts", "文本"],
  start: ["New model", "新建模型"],
  names: ["New names", "新名称"],
  ids: ["Ids", "编码"],
  reviews: ["Reviews", "审核记录"],
  model: ["Model", "模型"],
  otherLanguage: ["中文", "English"],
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
  failed: ["This could not be done. Check what you entered, and try again.", "未能完成。请检查输入的内容后重试。"],
  /** @type {Message<[file: string, line: number, what: string]>} */
  inFile: [
    (file, line, what) => `${file}${line ? `, line ${line}` : ""}: ${what}`,
    (file, line, what) => `${file}${line ? ` 第 ${line} 行` : ""}：${what}`,
  ],
  /** @type {Message<[items: string[]]>} */
  list: [(items) => `${items.join(", ")}`, (items) => `${items.join("、")}`],
  /** @type {Message<[share: number]>} */
  percent: [(share) => `${percent(share, 1)}`, (share) => `${percent(share, 1)}`],
  tryAgain: ["Try again", "重试"],
  token: ["Token", "访问令牌"],
  tokenMore: [
    "The server printed it when it started, or was given it as LEXBERT_TOKEN.",
    "服务器启动时打印的令牌，或 LEXBERT_TOKEN 的值。",
  ],
  wrongToken: ["That is not the server's token.", "令牌不正确。"],
  signIn: ["Continue", "继续"],

  makeModel: ["Make a model that finds your names", "做一个能找出你要的名称的模型"],
  makeModelMore: [
    "Give it a table of names and your texts. It learns to find those names, and others like them.",
    "给它一份名称表和你的文本，它就能学会找出这些名称，以及同类的其他名称。",
  ],
  namesPart: ["1. A table of names", "1. 名称表"],
  namesPartMore: [
    "Twenty names of each kind are enough. Ids and aliases are welcome. You can add several tables.",
    "每类二十个名称就够了，可以带编码和别名，也可以添加多份。",
  ],
  textsPart: ["2. Your texts", "2. 你的文本"],
  textsPartMore: [
    "Excel, CSV or plain text, with one text in each row. A few thousand work best.",
    "Excel、CSV 或纯文本，每行一条，几千条效果最好。",
  ],
  labelsPart: ["Or a labelled file", "或者：已标注的文件"],
  labelsPartMore: [
    "Texts whose names are marked already: a table with a column for each type, or the export of a labelling tool.",
    "已经标好名称的文本：每种类型一列的表格，或标注工具导出的文件。",
  ],
  complete: ["An empty cell means that the text has no such name", "空单元格表示该文本没有这类名称"],
  chooseOrDrop: ["Choose a file, or drop it here", "选择文件，或拖到这里"],
  add: ["Add", "添加"],
  /** @type {Message<[count: number, types: string[], examples: string[]]>} */
  namesRead: [
    (count, types, examples) => `${counted(count, "name")} of ${types.join(", ")}, such as ${examples.join(", ")}.`,
    (count, types, examples) => `${n(count)} 个名称，类型为 ${types.join("、")}，如 ${examples.join("、")}。`,
  ],
  /** @type {Message<[count: number]>} */
  namesFound: [
    (count) => `${n(count)} of them occur in your texts.`,
    (count) => `其中 ${n(count)} 个在你的文本中出现。`,
  ],
  /** @type {Message<[count: number]>} */
  textsRead: [(count) => `${counted(count, "text")}, such as:`, (count) => `共 ${n(count)} 条文本，如：`],
  /** @type {Message<[count: number, types: Record<string, number>]>} */
  labelsRead: [
    (count, types) => `${counted(count, "text")}, with ${tally(types).join(", ")}.`,
    (count, types) => `共 ${n(count)} 条文本，含 ${tally(types).join("、")}。`,
  ],
  /** @type {Message<[seconds: number]>} */
  train: [(seconds) => `Train: about ${duration(seconds)}`, (seconds) => `开始训练（约 ${chineseDuration(seconds)}）`],
  /** @type {Message<[seconds: number]>} */
  trainThoroughly: [
    (seconds) => `Train a larger, more accurate model: about ${duration(seconds)}`,
    (seconds) => `训练更大、更准的模型（约 ${chineseDuration(seconds)}）`,
  ],
  downloadsEncoder: [
    "The first time, it also downloads a pretrained model of 400 MB.",
    "首次训练还要下载一个 400 MB 的预训练模型。",
  ],
  noFiles: ["No files at hand?", "手头没有文件？"],
  demo: ["Try the medical demo", "试试医疗示例"],
  openProject: ["Or open an earlier model:", "或打开以前的模型："],
  training: ["Training", "训练"],
  trainingMore: [
    "You can close this page, or even stop the server: training goes on when you start it again.",
    "可以关闭本页面，甚至停止服务器；再次启动时训练会接着进行。",
  ],
  preparing: ["Preparing…", "正在准备…"],
  readingTexts: ["Reading your texts…", "正在阅读你的文本…"],
  learning: ["Learning…", "正在学习…"],
  checking: ["Checking itself…", "正在自检…"],
  saving: ["Saving…", "正在保存…"],
  comparing: ["Comparing the two models…", "正在比较两个模型…"],
  /** @type {Message<[seconds: number]>} */
  timeLeft: [
    (seconds) => `About ${duration(seconds)} left in this step`,
    (seconds) => `此步骤还需约 ${chineseDuration(seconds)}`,
  ],
  ready: ["A new model is ready. See how it compares.", "新模型已就绪，看看它的表现。"],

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
    (right, all) =>
      `You left ${n(right)} of ${counted(all, "text")} as the model had them. The hardest come first, so its true score is under Model.`,
    (right, all) => `已审核的 ${n(all)} 条中，有 ${n(right)} 条无需修改。难的排在前面，模型的真实水平请看“模型”页。`,
  ],
  searchTexts: ["Search the texts, or an id of theirs", "搜索文本或其编号"],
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
  withdrawn: ["The review is withdrawn.", "已撤回审核。"],
  restore: ["Restore it", "恢复"],
  notSaved: ["Not saved", "未保存"],
  /** @type {Message<[count: number]>} */
  unsaved: [(count) => `${counted(count, "review")} could not be saved.`, (count) => `有 ${n(count)} 条审核未能保存。`],
  drawn: ["Random", "抽检"],
  drawnMore: [
    "Drawn at random, to measure how good the model is. It is never trained on.",
    "随机抽取，用来衡量模型的真实水平，不会用于训练。",
  ],
  changeId: ["Change its id", "修改编码"],
  inAllTexts: ["In all texts", "所有文本"],
  context: ["Context", "语境"],
  contextMore: [
    "Mark names of these types as denied, uncertain or someone else’s, as in “no fever”.",
    "为这些类型的名称标出“否定”“不确定”或“他人”，如“无发热”。",
  ],
  denied: ["denied", "否定"],
  uncertain: ["uncertain", "不确定"],
  someoneElses: ["someone else’s", "他人"],
  cue: ["cue", "提示词"],
  asCue: ["What follows this word is", "这个词后面的名称是"],
  noCue: ["not affected", "不受影响"],
  waiting: ["Tagging…", "识别中…"],
  onlyHere: ["Only here. The text then counts as reviewed.", "只改这一处（本条将记为已审核）"],
  tagHere: ["Tag it", "标为此类型"],
  nestHere: ["Keep both", "两者都保留"],
  /** @type {Message<[words: string[]]>} */
  replaces: [(words) => `It takes the place of ${words.join(", ")}.`, (words) => `将取代 ${words.join("、")}。`],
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
  onlySpaces: ["A word and its type each need at least one visible character.", "词和类型都至少要有一个可见字符。"],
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
  /** @type {Message<[number: number]>} */
  textNumber: [(number) => `Text ${number}`, (number) => `第 ${number} 条`],
  breaksHeading: ["Goes against your reviews", "与审核结果矛盾"],
  fixesHeading: ["Now agrees with your reviews", "变得与审核结果一致"],
  lostHeading: ["Loses a name", "少了名称"],
  gainedHeading: ["Gains a name", "多了名称"],
  movedHeading: ["Changes a name’s extent or type", "名称的范围或类型变了"],
  recodedHeading: ["Changes only an id or a context", "只有编码或语境变了"],
  /** @type {Message<[what: string, count: number, most: number]>} */
  effectHeading: [
    (what, count, most) => `${what}: ${counted(count, "text")}${count > most ? `, of which ${most} are shown` : ""}`,
    (what, count, most) => `${what}：${n(count)} 条${count > most ? `，显示其中 ${most} 条` : ""}`,
  ],
  rejected: ["Not in the table", "表中没有"],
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

  namesMore: [
    "The model finds these in your texts, and the dictionary lacks them. Is each one right? It learns again after every 20.",
    "这些名称是模型在文本中找到、而词典里还没有的。它们对吗？每判断 20 个，模型就会再学习一次。",
  ],
  idsMore: [
    "These names have no id yet. Say which entry of your table each one means.",
    "这些名称还没有编码。请选出它们分别对应表中的哪一项。",
  ],
  /** @type {Message<[type: string, mentions: number, number: number, all: number]>} */
  queueFacts: [
    (type, mentions, number, all) => `${type} · ${counted(mentions, "mention")} · ${number} of ${all}`,
    (type, mentions, number, all) => `${type} · 出现 ${n(mentions)} 次 · 第 ${number} / ${all} 个`,
  ],
  yes: ["Yes", "是"],
  no: ["No", "不是"],
  /** @type {Message<[type: string]>} */
  itIs: [(type) => `It is ${type}`, (type) => `是 ${type}`],
  skip: ["Skip", "跳过"],
  back: ["Back", "上一个"],
  queueEmpty: ["There is nothing to ask now.", "暂时没有需要判断的了。"],
  /** @type {Message<[type: string]>} */
  searchTable: [
    (type) => `Search your ${type} entries by name or id ( / )`,
    (type) => `按名称或编码搜索“${type}”类的词条（ / ）`,
  ],
  notInTable: ["Not in my table", "我的表里没有"],
  /** @type {Message<[coded: number, all: number]>} */
  coded: [
    (coded, all) => `${percent(coded, all)} coded: ${n(coded)} of ${counted(all, "mention")}`,
    (coded, all) => `已编码 ${percent(coded, all)}：${n(coded)} / ${n(all)} 处`,
  ],

  splitBy: ["Split by a column", "按某一列分组"],
  notSplit: ["Not split by a column", "不分组"],
  byMonth: ["By month", "按月"],
  blank: ["(blank)", "（空白）"],
  noDate: ["(no date)", "（无日期）"],
  downloadCounts: ["Download as Excel", "下载 Excel"],
  countsSoFar: [
    "Texts are still being tagged. Splitting and downloading wait for the last one.",
    "文本仍在识别中，全部完成后才能分组和下载。",
  ],
  allInWorkbook: ["These are the commonest. The workbook has all.", "这里只列出最常见的，完整结果见 Excel。"],
  searchCounts: ["Search names, ids and types", "搜索名称、编码或类型"],
  countName: ["Name", "名称"],
  mentions: ["Mentions", "出现次数"],
  textCount: ["Texts", "文本数"],
  variants: ["Spellings", "写法"],
  searchEntries: ["Search words, ids and standard names", "搜索词、编码或标准名称"],
  edit: ["Edit", "编辑"],
  addAlias: ["Add an alias", "添加别名"],
  remove: ["Remove", "删除"],
  tables: ["Tables", "词表"],
  noTables: ["There are none yet.", "还没有词表。"],
  /** @type {Message<[count: number, types: string[]]>} */
  tableFacts: [
    (count, types) => `${counted(count, "entry", "entries")} · ${types.join(", ")}`,
    (count, types) => `${n(count)} 个词条 · ${types.join("、")}`,
  ],
  newVersion: ["New version", "上传新版本"],
  takeOut: ["Take out", "移除"],
  /** @type {Message<[count: number]>} */
  wouldTakeOut: [
    (count) => `This takes out ${counted(count, "entry", "entries")}. You can undo it.`,
    (count) => `这将移除 ${n(count)} 个词条，之后可以撤销。`,
  ],
  separator: ["Between aliases", "别名之间的分隔符"],
  anyMark: ["Any mark", "任何标点"],
  /** @type {Message<[count: number]>} */
  entriesRead: [
    (count) => `${counted(count, "entry", "entries")} read. The first ones:`,
    (count) => `读到 ${n(count)} 个词条，前几条如下：`,
  ],
  /** @type {Message<[table: string, removed: number, renamed: number, recoded: number]>} */
  wouldReplace: [
    (table, removed, renamed, recoded) =>
      `This replaces the table ${table}: ${n(removed)} removed, ${n(renamed)} renamed and ${n(recoded)} re-coded.`,
    (table, removed, renamed, recoded) =>
      `这将替换词表 ${table}：删除 ${n(removed)} 个，改名 ${n(renamed)} 个，改编码 ${n(recoded)} 个。`,
  ],
  importFile: ["Import a file", "导入文件"],
  import: ["Import", "导入"],
  typeOfAll: ["One type for all", "统一指定类型"],
  tableName: ["Table name, if not the file's", "词表名称（默认为文件名）"],
  /** @type {Message<[read: number, added: number]>} */
  wouldImport: [
    (read, added) => `${counted(read, "entry", "entries")} read, of which ${n(added)} will be new. The first ones:`,
    (read, added) => `读到 ${n(read)} 个词条，其中 ${n(added)} 个是新增的。前几条如下：`,
  ],
  /** @type {Message<[count: number]>} */
  imported: [(count) => `Imported ${counted(count, "entry", "entries")}.`, (count) => `已导入 ${n(count)} 个词条。`],
  /** @type {Message<[name: string]>} */
  asAlias: [(name) => `As an alias of ${name}`, (name) => `作为 ${name} 的别名`],

  results: ["Your table, with the names", "带有名称的表格"],
  resultsMore: [
    "It keeps your columns. A reviewed text has your names in place of the model's.",
    "保留你原有的各列。已审核的文本以你的结果为准。",
  ],
  stillTagging: ["You can download it once all its texts are tagged.", "全部文本识别完后即可下载。"],
  writing: ["Writing the file…", "正在生成文件…"],
  deleteTexts: ["Delete these texts", "删除这批文本"],
  /** @type {Message<[name: string]>} */
  reallyDelete: [
    (name) => `Delete ${name} from the workbench? Reviewed texts stay under Reviews.`,
    (name) => `从工作台删除 ${name}？已审核的文本仍会保留在“审核记录”中。`,
  ],

  quality: ["How good is it?", "模型有多准？"],
  precision: ["of the names that it finds are right (precision)", "它找出的名称中正确的比例（精确率）"],
  recall: ["of the names in your texts are found (recall)", "文本中的名称被它找到的比例（召回率）"],
  /** @type {Message<[low: number, high: number]>} */
  interval: [
    (low, high) => `between ${percent(low, 1)} and ${percent(high, 1)}`,
    (low, high) => `区间 ${percent(low, 1)} 至 ${percent(high, 1)}`,
  ],
  /** @type {Message<[count: number]>} */
  qualityFrom: [
    (count) =>
      `From your reviews of ${counted(count, "random text")}, which the model never learns from. The ranges are 95% intervals, and narrow as you review more.`,
    (count) => `依据你审核的 ${n(count)} 条抽检文本，模型从不学习这些文本。区间的置信度为 95%，审核越多，区间越窄。`,
  ],
  noQuality: [
    "Review some texts to find out. Every fifth one is drawn at random, and those give the answer.",
    "审核一些文本就能知道。每五条中有一条是随机抽检的，答案由它们得出。",
  ],
  learnAgain: ["Learn again", "再学习一次"],
  learnAgainMore: [
    "It trains a new model on your reviews and on the names that you have judged. You can work on meanwhile, and nothing changes until you switch.",
    "用你的审核结果和判断过的名称训练一个新模型。期间可以照常工作，切换之前一切不变。",
  ],
  goBack: ["Go back to the model before", "换回上一个模型"],
  candidate: ["The new model", "新模型"],
  switch: ["Switch to it", "切换到新模型"],
  discard: ["Discard it", "放弃"],
  switching: ["Switching…", "正在切换…"],
  switched: [
    "The model is switched. Your dictionary and your reviews stay as they are.",
    "模型已切换，词典和审核结果保持不变。",
  ],
  isBetter: ["It is better.", "新模型更好。"],
  isWorse: ["It is worse.", "新模型更差。"],
  mayBeChance: ["The difference may be chance. More reviews would tell.", "差别可能只是偶然，多审核一些才能确定。"],
  /** @type {Message<[texts: number, old: number, next: number, fixed: number, broken: number]>} */
  compared: [
    (texts, old, next, fixed, broken) =>
      `On ${counted(texts, "review")} that neither model learned from, F1 goes from ${percent(old, 1)} to ${percent(next, 1)}. It fixes ${n(fixed)} and breaks ${n(broken)}.`,
    (texts, old, next, fixed, broken) =>
      `在两个模型都没学过的 ${n(texts)} 条审核文本上，F1 从 ${percent(old, 1)} 变为 ${percent(next, 1)}；改对 ${n(fixed)} 条，改错 ${n(broken)} 条。`,
  ],
  /** @type {Message<[changed: number, all: number]>} */
  cannotCompare: [
    (changed, all) =>
      `No random text has been reviewed, so there is no telling which is better. They differ on ${n(changed)} of the first ${counted(all, "text")}.`,
    (changed, all) => `还没有审核过抽检文本，无法判断哪个更好。在前 ${n(all)} 条文本中，两者有 ${n(changed)} 条不同。`,
  ],
  searchReviews: ["Search the reviews", "搜索审核记录"],
  noReviews: ["No text has been reviewed yet.", "还没有审核过的文本。"],
  downloadReviews: ["Download reviews.jsonl", "下载 reviews.jsonl"],
};

export const language = (localStorage.getItem("language") ?? navigator.language).startsWith("zh") ? "zh" : "en";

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
