import { createHash } from 'node:crypto'
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { gzipSync } from 'node:zlib'

const ROOT = fileURLToPath(new URL('../../../', import.meta.url))
const BLOCK = 512

interface Manifest {
  name: string
  version: string
  files: string[]
  peerDependencies: { vitest: string }
  [key: string]: unknown
}

export function ownManifest(): Manifest {
  return JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8')) as Manifest
}

/**
 * The running copy of this package, as a tarball that npm installs. The name is not ours on any registry, npx's cache
 * does not last, and a link to a clone would load the clone's Vitest beside the user's.
 */
export function packOwnPackage(): { name: string; bytes: Buffer } {
  // It is built already, and lacks what `prepare` would need.
  const { scripts: _scripts, devDependencies: _tools, ...manifest } = ownManifest()
  const entries = [...manifest.files, 'LICENSE', 'README.md']
    .flatMap(filesAt)
    .map((path) => tarEntry(path, readFileSync(join(ROOT, path))))
  const tar = Buffer.concat([
    tarEntry('package.json', Buffer.from(JSON.stringify(manifest, null, 2))),
    ...entries,
    Buffer.alloc(2 * BLOCK),
  ])
  const digest = createHash('sha256').update(tar).digest('hex').slice(0, 8)
  return { name: `${manifest.name}-${manifest.version}-${digest}.tgz`, bytes: gzipSync(tar) }
}

function filesAt(path: string): string[] {
  const full = join(ROOT, path)
  if (!existsSync(full) || path.endsWith('__pycache__')) return []
  if (!statSync(full).isDirectory()) return [path]
  return readdirSync(full)
    .sort()
    .flatMap((name) => filesAt(`${path}/${name}`))
}

/** One file in the ustar format. */
function tarEntry(path: string, content: Buffer): Buffer {
  if (Buffer.byteLength(path) > 100) throw new Error(`The path ${path} is too long for a tar header.`)
  const header = Buffer.alloc(BLOCK)
  const octal = (value: number, digits: number): string => `${value.toString(8).padStart(digits, '0')}\0`
  header.write(path)
  const [mode, owner, time, blankSum] = [octal(0o644, 7), octal(0, 7), octal(0, 11), ' '.repeat(8)]
  header.write(`${mode}${owner}${owner}${octal(content.length, 11)}${time}${blankSum}0`, 100)
  header.write('ustar\u000000', 257)
  header.write('package', 345)
  const sum = header.reduce((total, byte) => total + byte, 0)
  header.write(octal(sum, 6), 148)
  return Buffer.concat([header, content, Buffer.alloc(-content.length & (BLOCK - 1))])
}
