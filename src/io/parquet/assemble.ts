import type { SchemaTree } from 'hyparquet'
import { ensure } from '../damage.js'
import { asStruct, fromJsonText, recordMaker, unsupportedType } from '../tables/values.js'
import type { Leaf, Levels } from './leaf.js'

/** Reads the next value of a field from the stored columns below it. */
export interface Field {
  leaves: Leaf[]
  read(): unknown
}

export type OpenLeaf = (node: SchemaTree, most: Levels) => Leaf

/** What the fields of a group become: an object, the only one of them, or an array of a key and a value. */
type Shape = 'struct' | 'only' | 'pair'

export function assemble(node: SchemaTree, above: Levels, open: OpenLeaf, shape: Shape = 'struct'): Field {
  const { repetition_type: kind } = node.element
  ensure(kind, 'A field is neither required, optional nor repeated.')
  const definition = above.definition + (kind === 'REQUIRED' ? 0 : 1)
  const repetition = above.repetition + (kind === 'REPEATED' ? 1 : 0)
  ensure(definition <= 255, 'Fields are nested over 255 deep.')
  const present = content(node, { definition, repetition }, open, shape)
  if (kind === 'REQUIRED') return present

  const { leaves } = present
  const first = leaves[0]!
  const isMissing = (): boolean => {
    if (first.definition >= definition) return false
    for (const leaf of leaves) leaf.skip(definition)
    return true
  }
  if (kind === 'OPTIONAL') return { leaves, read: () => (isMissing() ? null : present.read()) }
  return {
    leaves,
    read() {
      const items: unknown[] = []
      if (isMissing()) return items
      do items.push(present.read())
      while (first.repetition === repetition)
      return items
    },
  }
}

function content(node: SchemaTree, levels: Levels, open: OpenLeaf, shape: Shape): Field {
  const { children, element } = node
  if (children.length === 0) {
    const leaf = open(node, levels)
    const isJson = (element.logical_type?.type ?? element.converted_type) === 'JSON'
    return { leaves: [leaf], read: isJson ? () => fromJsonText(leaf.take()) : () => leaf.take() }
  }
  if (element.logical_type?.type === 'VARIANT') throw unsupportedType('variant', element.name)
  const inner = shape === 'struct' ? shapeOfItems(node) : undefined
  if (inner || shape === 'only') return assemble(children[0]!, levels, open, inner)

  const fields = children.map((child) => assemble(child, levels, open))
  const leaves = fields.flatMap((field) => field.leaves)
  if (shape === 'pair') return { leaves, read: () => fields.map((field) => field.read()) }
  const record = recordMaker(children.map((child) => child.element.name))
  const readField = (i: number): unknown => fields[i]!.read()
  return { leaves, read: () => asStruct(record(readField)) }
}

/** For a list or a map, what its repeated group stands for, by the format's rules for older writers too. */
function shapeOfItems({ element, children }: SchemaTree): Shape | undefined {
  const declared = element.logical_type?.type ?? element.converted_type
  const item = children[0]!
  if (children.length > 1 || item.element.repetition_type !== 'REPEATED') return undefined
  if (declared === 'MAP' || declared === 'MAP_KEY_VALUE') return item.children.length === 1 ? 'only' : 'pair'
  if (declared !== 'LIST') return undefined
  const isWrapper =
    item.children.length === 1 &&
    item.children[0]!.element.repetition_type !== 'REPEATED' &&
    !['array', `${element.name}_tuple`].includes(item.element.name)
  return isWrapper ? 'only' : 'struct'
}
