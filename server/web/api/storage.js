// What the page remembers. A browser may refuse to store anything, and then the page remembers only while it is open.

// Several servers may share an origin under different prefixes.
const SCOPE = `akin ${location.pathname.replace(/index\.html$/, "")} `;

class Store {
  #open;

  /** @param {() => Storage} open */
  constructor(open) {
    this.#open = open;
  }

  /**
   * @template T
   * @param {(storage: Storage) => T} use
   */
  #attempt(use) {
    try {
      return use(this.#open());
    } catch {
      return undefined;
    }
  }

  /** @param {string} key */
  get(key) {
    return this.#attempt((storage) => storage.getItem(SCOPE + key)) ?? "";
  }

  /**
   * Returns whether the value is stored.
   * @param {string} key
   * @param {string} value
   */
  set(key, value) {
    this.#attempt((storage) => storage.setItem(SCOPE + key, value));
    return this.get(key) === value;
  }

  /** @param {string} key */
  remove(key) {
    this.#attempt((storage) => storage.removeItem(SCOPE + key));
  }

  /**
   * The keys that start with `prefix`, in order.
   * @param {string} prefix
   */
  keys(prefix) {
    const all = this.#attempt(Object.keys) ?? [];
    return all
      .filter((key) => key.startsWith(SCOPE + prefix))
      .map((key) => key.slice(SCOPE.length))
      .sort();
  }
}

export const browserStore = new Store(() => localStorage);
export const tabStore = new Store(() => sessionStorage);
