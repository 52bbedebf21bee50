const US_KEYS = "`qwertyuiop[]asdfghjkl;'zxcvbnm,./";
const US_SHIFTED = '~QWERTYUIOP{}ASDFGHJKL:"ZXCVBNM<>?';

/** What each of `US_KEYS` types in a script's usual layout. A space is a key with no letter of that script. */
const LAYOUTS = {
  russian: 'ёйцукенгшщзхъфывапролджэячсмитьбю ',
  ukrainian: '            ї і        є          ',
  belarusian: '         ў                        ',
  greek: '  ςερτυθιοπ  ασδφγηξκλ  ζχψωβνμ   ',
  hebrew: '   קראטוןםפ  שדגכעיחלךף זסבהנמצתץ ',
  arabic: 'ذضصثقفغعهخحجدشسيبلاتنمكطئءؤر ىةوزظ',
  korean: ' ㅂㅈㄷㄱㅅㅛㅕㅑㅐㅔ  ㅁㄴㅇㄹㅎㅗㅓㅏㅣ  ㅋㅌㅊㅍㅠㅜㅡ   ',
};

const PLACES = new Map(
  Object.values(LAYOUTS).flatMap((letters) =>
    [...letters].flatMap((letter, place): [string, number][] => (letter === ' ' ? [] : [[letter, place]])),
  ),
);

/** The character that a letter's key has on a US keyboard. Any other character stays as it is. */
export function latinKeyOf(character: string): string {
  const lower = character.toLowerCase();
  const place = PLACES.get(lower);
  return place === undefined ? character : (lower === character ? US_KEYS : US_SHIFTED).charAt(place);
}
