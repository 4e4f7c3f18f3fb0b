// What the words before a value say of it, in the major languages.

const REACH = 80;
const words = (list: string): string => `(?:${list.trim().split(/\s+/).join("|")})`;

/** Things that have an identifier. */
const THING = words(`
  u?u?ids? orders? tickets? cases? invoices? ref(?:erence)?s? bookings? reservations? confirmation tracking accounts?
  transactions? payments? refunds? claims? shipments? parcels? flights? incidents? receipts? coupons? vouchers? sku rma pnr
  bestellung auftrag rechnung buchung reservierung sendung vorgang referenz aktenzeichen flug konto
  commande facture réservation référence dossier colis suivi billet vol compte identifiant
  pedido orden factura reserva referencia localizador seguimiento envío caso expediente vuelo cuenta folio
  encomenda fatura protocolo rastreio chamado voo ordine fattura prenotazione pratica spedizione volo
  bestelling factuur boeking zamówieni[ea] faktur[ay] sipariş\\p{L}* pesanan
  заказ[ау]? заявк[аиу] сч[её]та? брон[ьи] замовлення طلب\\p{L}* الطلب حجز\\p{L}* الحجز ऑर्डर`);
const COMPOUND = `(?:bestell|auftrags|rechnungs|buchungs|reservierungs|sendungs|vorgangs|kunden|konto|ticket|referenz|\
vertrags|tracking|order|klant|factuur)-?(?:nummer|nr|code|id)`;
/** Written without a space before the value. */
const JOINED = words("订单 訂單 工单 单号 單號 编号 編號 注文 番号 予約 주문 번호 예약");
const NUMBER = words("number code nummer num[ée]ro número c[óo]digo codice numer номер код رقم");
const NUMBER_SIGN = words("no\\. nr\\.? n[°º] núm\\. №");
const LINK = words(`
  is was are has been now new under as confirmed ist lautet war mit der est le de du del do da es é è el con il с هو`);
const GAP = "[\\s:：*_`\"'«“#=(.-]";

const START = "(?<![\\p{L}\\d])";
const LABELLED = new RegExp(
  `(?:${START}(?:${THING}|${COMPOUND})|${JOINED}[号號]?[是为為はが는은]?|(?<=[a-z])_?id(?=["':=]))` +
    `(?:${GAP}{1,4}(?:${NUMBER}|${NUMBER_SIGN}|${LINK})){0,4}(?!\\. )${GAP}{0,6}$`,
  "iu",
);
const NUMBERED = new RegExp(`${START}(?:${NUMBER}|${NUMBER_SIGN})(?: ${LINK})?${GAP}{1,6}$`, "iu");
const OWNED = /(?<!\p{L})(?:your|my|ihre?|deine?|votre|ton|su|tu|seu|suo|uw|ваш)\s(?:\p{L}+\s){0,3}\S*\s?\S*$/iu;
const OTHER_NUMBER =
  /(?:post(?:al)?|zip|error|status|colou?r|hex|model|version|erreur|modèle|modelo|this|that|which|any) (?:number|code|case)\W{1,6}(?:is )?$/i;
/** After these a bare number is an amount, as in "the refund is 12500" or "la ville compte 48219 habitants". */
const AMOUNT_FOLLOWS = new RegExp(
  `${START}${words("payments? refunds? claims? accounts orders cases tickets vouchers? compte cuenta")}(?: ${LINK}){0,3}[\\s:*]{1,4}$`,
  "iu",
);
const COLOUR = /colou?r|couleur|farbe|background|hex|fill|stroke|rgb/i;

const ARTICLE = new RegExp(
  `${START}${words("the an? le la les une? du des der die das den dem eine?[nmr]? el los las una? il lo uma? het een")}[\\s*_]{1,4}$`,
  "iu",
);

const EXAMPLE_CUE = words(`
  e\\.\\s?g\\. for\\s(?:example|instance) examples? sample exemples? ex(?=\\s?[.:])\\.? p\\.\\s?ex\\. beispiel\\p{L}* z\\.\\s?b\\. bspw\\.
  ejemplos? p\\.\\s?ej\\. exemplos? esempio bijv\\. bijvoorbeeld np\\. örneğin например пример مثلا`);
const LIKE = words(`
  such\\sas like format(?:ted)?(?:\\slike|\\sas)? comme tel(?:le)?s?\\sque du\\stype wie como formato`);
/** A cue holds to the end of its sentence. A comparison holds only for the word that follows it. */
const EXAMPLE = new RegExp(
  `(?:${START}${EXAMPLE_CUE}(?!\\p{L})|例如|比如|示例|例えば|例[:：]|예를 들|예:)(?:(?![.!?]\\s|[。！？])[^])*$` +
    `|${START}${LIKE}[\\s,:*\`'"“«#]{1,6}$`,
  "iu",
);

function before(text: string, index: number): string {
  return text.slice(Math.max(0, index - REACH), index);
}

/** True where the word at `start` is called an order, a ticket, an id or the like. */
export function isLabelled(word: string, text: string, start: number): boolean {
  const lead = before(text, start);
  const digitsOnly = /^\d+$/.test(word);
  if (OTHER_NUMBER.test(lead)) return false;
  if (digitsOnly && AMOUNT_FOLLOWS.test(lead) && !/n[uú]m[ée]ro de \p{L}+\W+\w*\W*$/iu.test(lead)) return false;
  if (LABELLED.test(lead)) return true;
  if (lead.endsWith("#")) return !/^[\da-f]{6}(?:[\da-f]{2})?$/i.test(word) || (digitsOnly && !COLOUR.test(lead));
  // "The number 65536" is any number, and "your number is 65536" is not.
  return NUMBERED.test(lead) && (!digitsOnly || OWNED.test(lead));
}

/** People say "the RTX4090", but hardly "the ZFA04Y". */
export function followsArticle(text: string, start: number): boolean {
  return ARTICLE.test(before(text, start));
}

export function isExample(text: string, start: number): boolean {
  return EXAMPLE.test(before(text, start));
}
