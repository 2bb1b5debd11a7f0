import { escapeInvisible } from '../core/escape.js'
import { isRecord } from '../core/values.js'

const WIDTH = 100

/** Source text that goes into the test as it is. Users' text never does: it goes through `literal`. */
export class Code {
  constructor(
    readonly text: string,
    /** What stands for it when init runs the checks itself. */
    readonly value?: unknown,
    /** Written above the property that has this value. */
    readonly comment?: string,
  ) {}
}

export function commented(value: unknown, comment: string): Code {
  return new Code(literal(value), value, comment)
}

/** Options as the test will have them. */
export function evaluate(value: unknown): unknown {
  if (value instanceof Code) return value.value
  if (!isRecord(value)) return value
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, each]) => (each === undefined ? [] : [[key, evaluate(each)]])),
  )
}

/** A value as TypeScript. Keys are our own, and properties that are undefined are left out. */
export function literal(value: unknown): string {
  if (value instanceof Code) return value.text
  if (typeof value === 'string') {
    // Vitest obeys `@vitest-environment` and its like anywhere in a file, also inside a string.
    return `'${escapeInvisible(value.replace(/['\\]/g, '\\$&')).replace(/@(?=vitest-|jest-|module-tag)/g, '\\u0040')}'`
  }
  if (Array.isArray(value)) return enclose('[', value.map(literal), ']')
  if (typeof value !== 'object' || value === null) return String(value as number)
  const properties = Object.entries(value).flatMap(([key, each]) => {
    const text = literal(each)
    if (each === undefined || text === '{}') return []
    const above = each instanceof Code && each.comment ? `// ${each.comment}\n` : ''
    return above + (text === key ? key : `${key}: ${text}`)
  })
  return properties.length === 0 ? '{}' : enclose('{ ', properties, ' }')
}

function enclose(open: string, items: string[], close: string): string {
  const line = items.join(', ')
  if (line.length <= WIDTH - 20 && !line.includes('\n')) return open + line + close
  return [open.trim(), ...items.map((item) => `${item},`.replace(/^/gm, '  ')), close.trim()].join('\n')
}

/** The text of a test file, which imports what it calls. */
export class TestFile {
  readonly #called = new Set<string>()
  readonly #variables = new Set<string>()
  readonly #blocks: string[] = []

  /** `standalone`: the config is not ours, so the file cannot count on the plugin. */
  constructor(private readonly settings: { standalone: boolean; redact: boolean }) {}

  /** Empty options at the end are left out. */
  call(name: string, ...args: unknown[]): Code {
    this.#called.add(name)
    return new Code(`${name}(${argumentsOf(args)})`)
  }

  /** A call of a function that makes a format. */
  format(make: (options: never) => unknown, options: object): Code {
    return new Code(this.call(make.name, options).text, make(evaluate(options) as never))
  }

  declare(wanted: string, code: Code, value: unknown): Code {
    let name = wanted
    for (let i = 2; this.#variables.has(name); i++) name = `${wanted}${i}`
    this.#variables.add(name)
    this.#blocks.push(`const ${name} = ${code.text}`)
    return new Code(name, value)
  }

  preset(name: string, title: string, options: object): void {
    this.#blocks.push(this.call(name, { name: escapeInvisible(title), ...options, ...this.#policy }).text)
  }

  test(title: string, subject: Code, matcher: string, args: unknown[], options: object, comment?: string): void {
    this.#called.add('test')
    const check = `await expect(${subject.text}).${matcher}(${argumentsOf([...args, { ...options, ...this.#policy }])})`
    const body = `${comment ? `// ${comment}\n` : ''}${check}`.replace(/^/gm, '  ')
    const timeout = this.settings.standalone ? ', 600_000' : ''
    this.#blocks.push(`test(${literal(escapeInvisible(title))}, async () => {\n${body}\n}${timeout})`)
  }

  get #policy(): object {
    return this.settings.standalone && this.settings.redact ? { redact: true } : {}
  }

  toString(): string {
    const names = [...this.#called].filter((name) => name !== 'test').sort()
    const presets = names.filter((name) => name.startsWith('describe'))
    const inputs = names.filter((name) => !presets.includes(name))
    const head = [
      '// Written by `vitest-llm-data init`, and yours to edit. Paths start from the folder that the tests are run in.',
      '// The manual is in node_modules/vitest-llm-data/docs.',
      `import { ${inputs.join(', ')} } from 'vitest-llm-data'`,
      ...(presets.length > 0 ? [`import { ${presets.join(', ')} } from 'vitest-llm-data/presets'`] : []),
      ...(this.#called.has('test') ? ["import 'vitest-llm-data/setup'", "import { expect, test } from 'vitest'"] : []),
    ]
    return `${[head.join('\n'), ...this.#blocks].join('\n\n')}\n`
  }
}

function argumentsOf(args: unknown[]): string {
  const texts = args.map(literal)
  return (texts.at(-1) === '{}' ? texts.slice(0, -1) : texts).join(', ')
}
