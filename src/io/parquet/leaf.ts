import type { ColumnMetaData, Encoding, SchemaElement } from 'hyparquet'
import { ensure } from '../damage.js'
import type { StoredFile } from '../tables/stored.js'
import { readerOf, readRuns, readValues, section, unsupportedEncoding, type Reader } from './encodings.js'
import { decompress, readPages, type PageHeader } from './pages.js'
import { converterOf } from './types.js'

/** How many of the fields from the root to here may be missing, and how many repeat. */
export interface Levels {
  definition: number
  repetition: number
}

/** A cursor over the values of one stored column. It holds one page, so the size of a row group does not matter. */
export class Leaf {
  private readonly pages: ReturnType<typeof readPages>
  private readonly convert: (stored: never) => unknown
  /** Entries in the pages that are still to come. */
  private left: number
  private dictionary: ((index: number) => unknown) | undefined
  private definitions = new Uint8Array(0)
  private repetitions = new Uint8Array(0)
  private valueAt: (index: number) => unknown = () => undefined
  private entry = 0
  private value = 0

  constructor(
    file: StoredFile,
    private readonly column: ColumnMetaData,
    private readonly element: SchemaElement,
    private readonly most: Levels,
  ) {
    ensure(column.type === element.type, 'A column has another type than the schema says.')
    this.pages = readPages(file, column)
    this.convert = converterOf(element)
    this.left = Number(column.num_values)
  }

  get isAtEnd(): boolean {
    while (this.entry === this.definitions.length && this.left > 0) this.turnPage()
    return this.entry === this.definitions.length
  }

  get definition(): number {
    ensure(!this.isAtEnd, 'A column has fewer values than there are rows.')
    return this.definitions[this.entry]!
  }

  get repetition(): number {
    return this.isAtEnd ? 0 : this.repetitions[this.entry]!
  }

  take(): unknown {
    ensure(this.definition === this.most.definition, 'The fields of a column disagree on what is null.')
    this.entry++
    return this.valueAt(this.value++)
  }

  /** Passes an entry that stands for a null or an empty list at this level. */
  skip(definition: number): void {
    ensure(this.definition < definition, 'The fields of a column disagree on what is null.')
    this.entry++
  }

  private turnPage(): void {
    const next = this.pages.next()
    ensure(!next.done, 'A column has fewer values than it says.')
    const { header, bytes } = next.value
    const unpack = (): Reader => readerOf(decompress(bytes, header.uncompressed_page_size, this.column.codec))
    if (header.type === 'DICTIONARY_PAGE') this.readDictionary(unpack(), header.dictionary_page_header!.num_values)
    else if (header.type === 'DATA_PAGE') this.readFirstVersion(unpack(), header)
    else if (header.type === 'DATA_PAGE_V2') this.readSecondVersion(bytes, header)
    else ensure(header.type === 'INDEX_PAGE', 'A page is of an unknown kind.')
  }

  private readDictionary(page: Reader, count: number): void {
    const stored = readValues(page, 'PLAIN', count, this.element)
    const known: unknown[] = Array.from({ length: stored.length })
    this.dictionary = (index) => {
      ensure(index < stored.length, 'A value is not in its dictionary.')
      const value = known[index] ?? this.convert(stored[index] as never)
      // Bytes can be changed, so rows must not share them.
      if (typeof value !== 'object') known[index] = value
      return value
    }
  }

  private readFirstVersion(page: Reader, { data_page_header: header }: PageHeader): void {
    const levels = (most: number, encoding: Encoding): Reader => {
      if (most > 0 && encoding === 'BIT_PACKED') throw unsupportedEncoding(encoding)
      return section(page, most > 0 ? undefined : 0)
    }
    const repetitions = levels(this.most.repetition, header!.repetition_level_encoding)
    const definitions = levels(this.most.definition, header!.definition_level_encoding)
    this.readEntries(header!, repetitions, definitions, page)
  }

  private readSecondVersion(bytes: Buffer, { data_page_header_v2: header, uncompressed_page_size }: PageHeader): void {
    const page = readerOf(bytes)
    const repetitions = section(page, header!.repetition_levels_byte_length)
    const definitions = section(page, header!.definition_levels_byte_length)
    const codec = header!.is_compressed ? this.column.codec : 'UNCOMPRESSED'
    const values = decompress(bytes.subarray(page.offset), uncompressed_page_size - page.offset, codec)
    this.readEntries(header!, repetitions, definitions, readerOf(values))
  }

  private readEntries(
    { num_values: count, encoding }: { num_values: number; encoding: Encoding },
    repetitions: Reader,
    definitions: Reader,
    values: Reader,
  ): void {
    ensure(count >= 0 && count <= this.left, 'A column has more values than it says.')
    this.left -= count
    this.repetitions = readLevels(repetitions, this.most.repetition, count)
    this.definitions = readLevels(definitions, this.most.definition, count)
    this.entry = this.value = 0
    let present = 0
    for (let i = 0; i < count; i++) if (this.definitions[i] === this.most.definition) present++
    if (present > 0 && encoding.endsWith('_DICTIONARY')) {
      const { dictionary } = this
      ensure(dictionary, 'A column lacks its dictionary.')
      const indices = readRuns(values, values.view.getUint8(values.offset++), new Uint32Array(present))
      this.valueAt = (index) => dictionary(indices[index]!)
    } else {
      const stored = readValues(values, encoding, present, this.element)
      this.valueAt = (index) => this.convert(stored[index] as never)
    }
  }
}

function readLevels(reader: Reader, most: number, count: number): Uint8Array<ArrayBuffer> {
  const levels = new Uint8Array(count)
  return most === 0 ? levels : readRuns(reader, 32 - Math.clz32(most), levels)
}
