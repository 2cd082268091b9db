/** Dates and times, as the user's own calendar and clock have them. */

const THIS_YEAR = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });
const ANY_YEAR = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });

/** As a `datetime-local` box has it, to the minute. @param {Date} time */
export const inLocalTime = (time) =>
  new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);

export const today = () => inLocalTime(new Date()).slice(0, 10);

/** @type {(time: Date) => string} */
const dayOf = (time) =>
  (time.getFullYear() === new Date().getFullYear() ? THIS_YEAR : ANY_YEAR).format(time);

/** Without a time of day, `Date` would read it as UTC. @type {(date: string) => string} */
export const dateInWords = (date) => dayOf(new Date(`${date}T12:00`));

/** @type {(time: string | number) => string} */
export const timeInWords = (time) => `${dayOf(new Date(time))}, ${CLOCK.format(new Date(time))}`;

/** A date is past once its day has ended. @type {(dateOrTime: string) => boolean} */
export const isPast = (value) =>
  value.includes("T") ? Date.parse(value) < Date.now() : value < today();
