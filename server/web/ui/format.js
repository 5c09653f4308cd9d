/** @param {number | string} count */
export const whole = (count) => Number(count).toLocaleString("en");

/**
 * "1 row", "2,000 rows".
 * @param {number | string} count
 * @param {string} noun
 */
export const counted = (count, noun) => `${whole(count)} ${noun}${Number(count) === 1 ? "" : "s"}`;

/** @param {number} share */
export const percent = (share) => (share > 0 && share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`);

/**
 * "COLUMN_TYPE_IMAGE_LINK" is "image link".
 * @param {string} name
 */
export const enumWords = (name) =>
  name
    .replace(/^(COLUMN_TYPE|COLUMN_ROLE|STATE|VERDICT)_/, "")
    .toLowerCase()
    .replaceAll("_", " ");

/** @param {Row} row */
export const rowName = (row) => row.id || `Row ${row.index}`;

/** @param {Cluster} cluster */
export const clusterName = (cluster) => cluster.displayName || `Cluster ${cluster.id}`;

/**
 * "sales.csv.gz" is "sales".
 * @param {string} name
 */
export const fileStem = (name) => name.replace(/(\.\w{1,5}){1,2}$/, "");

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));
