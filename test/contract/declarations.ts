// Reads the built declaration files, and follows a name to where it is declared.
import { readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { parseAst } from 'rolldown/parseAst'

export interface Declaration {
  name: string
  /** Without comments, and with all overloads. */
  text: string
  /** Our other declarations that it names. */
  uses(): Declaration[]
}

const NAMING = { TSTypeReference: 'typeName', TSInterfaceHeritage: 'expression', TSTypeQuery: 'exprName' }

/** A member whose key is a symbol is out of users' reach, and so is what it names. */
function* descendants(node) {
  if (typeof node !== 'object' || node === null || node.computed) return
  yield node
  for (const child of Object.values(node)) yield* descendants(child)
}

function tidyText(source) {
  return source
    .replaceAll(/ *\/\*\*[^]*?\*\/\n?/g, '')
    .replaceAll(/import\(["'][^"']+["']\)\./g, '')
    .replaceAll(/^declare |;$/gm, '')
    .replaceAll('    ', '  ')
}

class DeclarationFile {
  private readonly source
  private readonly own = new Map<string, object[]>()
  private readonly imported = new Map<string, [from: string, name: string]>()
  private readonly made = new Map<string, Declaration>()
  readonly exports: string[] = []

  constructor(private readonly path) {
    this.source = readFileSync(path, 'utf8')
    for (const statement of parseAst(this.source, { lang: 'dts' }).body) this.add(statement)
  }

  private add(statement) {
    if (/^Export(All|Default)/.test(statement.type)) throw new Error(`${this.path}: only named exports can be listed.`)
    const isExport = statement.type === 'ExportNamedDeclaration'
    for (const { local, imported, exported } of statement.specifiers ?? []) {
      const { name } = exported ?? local
      if (statement.source) this.imported.set(name, [statement.source.value, (imported ?? local).name])
      if (isExport) this.exports.push(name)
    }
    const node = statement.declaration ?? statement
    const id = node.id ?? node.declarations?.[0].id
    if (!id) return
    const name = id.name ?? `module ${id.value}`
    if (isExport && !this.own.has(name)) this.exports.push(name)
    this.own.set(name, [...(this.own.get(name) ?? []), node])
  }

  /** Undefined for a type parameter, a global, or a name from another package. */
  find(name): Declaration | undefined {
    if (this.imported.has(name)) return this.findIn(...this.imported.get(name)!)
    const nodes = this.own.get(name) as { start: number; end: number }[] | undefined
    if (nodes && !this.made.has(name)) {
      const text = nodes.map(({ start, end }) => tidyText(this.source.slice(start, end))).join('\n')
      this.made.set(name, { name, text, uses: () => [...descendants(nodes)].flatMap((node) => this.named(node) ?? []) })
    }
    return this.made.get(name)
  }

  private named(node) {
    if (node.type === 'TSImportType') return this.findIn(node.source.value, node.qualifier.name)
    if (node.type === 'ClassDeclaration') return this.find(node.superClass?.name)
    const reference = node[NAMING[node.type]]
    return reference && this.find((reference.left ?? reference).name)
  }

  private findIn(from, name) {
    return from.startsWith('.') ? declarationsOf(join(dirname(this.path), from)).find(name) : undefined
  }
}

const files = new Map<string, DeclarationFile>()

export function declarationsOf(script) {
  const path = join(script.replace(/\.js$/, '.d.ts'))
  if (!files.has(path)) files.set(path, new DeclarationFile(path))
  return files.get(path)!
}
