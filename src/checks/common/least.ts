/** The first few items in an order, of any number that are offered. */
export class Least<T> {
  readonly items: T[] = []

  constructor(
    private readonly size: number,
    private readonly compare: (a: T, b: T) => number,
  ) {}

  /** Returns the item that has no place any more, which may be this one. */
  offer(item: T): T | undefined {
    const { items, size, compare } = this
    if (items.length === size && compare(item, items[size - 1]!) >= 0) return item
    let [low, high] = [0, items.length]
    while (low < high) {
      const middle = (low + high) >> 1
      if (compare(item, items[middle]!) < 0) high = middle
      else low = middle + 1
    }
    items.splice(low, 0, item)
    return items.length > size ? items.pop() : undefined
  }
}
