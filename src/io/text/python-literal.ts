const TOKEN = /\s*(?:([[\]{}(),:])|(None|True|False|nan)\b|(-?\d+(?:\.\d*)?(?:e[+-]?\d+)?)|(['"]))/y
const ARRAY = { start: /\s*array\(/y, end: /(?:,\s*(?:shape=\([\d, ]*\)|dtype=[\w'<]+))*\s*\)/y }
const WORDS: Record<string, unknown> = { None: null, True: true, False: false, nan: NaN }
const ESCAPE = /\\(?:x([\da-fA-F]{2})|u([\da-fA-F]{4})|U([\da-fA-F]{8})|([^]))/g
const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t', '\\': '\\', "'": "'", '"': '"' }
const MOST_DEPTH = 100

/**
 * What Python's `repr` writes for lists, arrays, dicts, strings and numbers. Commas between list items may be missing,
 * as in NumPy's form. Anything else throws a SyntaxError.
 */
export function parsePythonLiteral(text: string): unknown {
  let at = 0
  const fail = (): never => {
    throw new SyntaxError(`Not a Python literal at position ${at}`)
  }

  function skip(mark: string): boolean {
    TOKEN.lastIndex = at
    if (TOKEN.exec(text)?.[1] !== mark) return false
    at = TOKEN.lastIndex
    return true
  }

  function pass(pattern: RegExp): boolean {
    pattern.lastIndex = at
    if (!pattern.test(text)) return false
    at = pattern.lastIndex
    return true
  }

  function string(mark: string): string {
    const start = at
    while (text[at] !== mark) at += at >= text.length ? fail() : text[at] === '\\' ? 2 : 1
    return text.slice(start, at++).replace(ESCAPE, (whole, x?: string, u?: string, wide?: string, single?: string) => {
      if (single !== undefined) return ESCAPES[single] ?? whole
      const point = Number.parseInt((x ?? u ?? wide)!, 16)
      return point > 0x10ffff ? fail() : String.fromCodePoint(point)
    })
  }

  function value(depth: number): unknown {
    if (depth < MOST_DEPTH && pass(ARRAY.start)) {
      const items = value(depth + 1)
      return pass(ARRAY.end) ? items : fail()
    }
    TOKEN.lastIndex = at
    const [, mark, word, number, quote] = (depth < MOST_DEPTH && TOKEN.exec(text)) || fail()
    at = TOKEN.lastIndex
    if (quote) return string(quote)
    if (word) return WORDS[word]
    if (number) return /^-?\d+$/.test(number) && !Number.isSafeInteger(Number(number)) ? BigInt(number) : Number(number)
    const close = { '[': ']', '(': ')', '{': '}' }[mark!] ?? fail()
    const items: unknown[] = []
    while (!skip(close)) {
      const item = value(depth + 1)
      items.push(mark === '{' ? [item, skip(':') ? value(depth + 1) : fail()] : item)
      skip(',')
    }
    return mark === '{' ? Object.fromEntries(items as [string, unknown][]) : items
  }

  const result = value(0)
  return text.slice(at).trim() === '' ? result : fail()
}
