"""Wording that hints at spam or at good mail before any lesson has been given.

Written from general knowledge of mail. An entry is one word or two; a Chinese character is a word.
"""

STRONGLY_SPAM = """
viagra, cialis, levitra, xanax, valium, vicodin, phentermine, tramadol, penis, erection, erections,
erectile, enlargement, pills, meds, online pharmacy, no prescription, weight loss, lose weight, porn,
horny, sluts, xxx, hot singles, casino, jackpot, lottery, free spins, replica, rolex, refinance,
debt consolidation, bad credit, pre-approved, lowest rates, make money, extra income, financial freedom,
get rich, from home, risk free, risk-free, no obligation, money back, act now, order now, order today,
dear friend, dear sir, dear customer, dear beneficiary, of kin, beneficiary, barrister, inheritance,
strictly confidential, utmost confidentiality, business proposal, foreign account, million united,
western union, have won, claim your, your prize, been selected, not spam, unsolicited, bulk email,
future mailings, be removed, remove me, opt-in, mlm, penny stock, strong buy, forward-looking, diploma,
verify your, account suspended, been suspended, bitcoin wallet, btc, been hacked, seo,
发票, 代开, 税率, 点数, 贵司, 优惠, 赚钱, 博彩, 彩票, 贷款, 中奖, 群发, 商祺, 打扰, 激安, 出会, 副業, 当選,
gewonnen, potenzmittel, kredit, gagné, loterie, lotería, ganador, préstamo, казино, заработок, рассылки
"""

SPAM = """
click here, click below, click, free, guaranteed, guarantee, offer, offers, special offer, limited time,
discount, cheap, cheapest, lowest, prices, best price, save up, bonus, cash, earn, income, profits, dollars,
mortgage, loan, loans, debt, credit, insurance, investment, investors, opportunity, winner, prize,
congratulations, amazing, incredible, exclusive, instantly, absolutely free, free shipping, shipping,
satisfaction, toll free, call now, buy now, apply now, sign up, no cost, promotion, marketing, advertisement,
opt out, opt-out, removal, to receive, receiving this, your email, your account, your password, urgent,
confidential, kindly, funds, million, millions, prescription, pharmacy, medication, medications, drugs,
herbal, diet, sex, sexual, sexy, adult, girls, dating, watches, oem, wholesale, dear, 100, $, !, %,
免费, 公司, 我司, 合作, 咨询, 热线, 价格, 报名, 培训, 服务, 业务, 欢迎, 联系, 来电, 点击,
推广, 广告, 财务, 经理, 無料,
kostenlos, gratis, angebot, rabatt, klicken, gratuit, offre, cliquez, oferta, descuento, clic, grátis, clique,
offerta, clicca, бесплатно, скидки, скидка, акция
"""

HAM = """
thanks, i think, i guess, i'm, i've, i'll, i'd, i was, i don't, doesn't, didn't, isn't, but, maybe, probably,
actually, anyway, seems, though, anyone, we should, let me, meeting, agenda, minutes, schedule, draft,
attached, comments, discuss, discussed, question, issue, problem, yesterday, tomorrow, tonight, morning,
afternoon, monday, tuesday, wednesday, thursday, friday, lunch, weekend, regarding, cheers, sorry, cc,
觉得, 但是, 不过, 可是, 因为, 所以, 知道, 其实, 还是, 昨天, 明天, 老师, 同学, 怎么, 好像, 应该, 呵呵,
danke, vielleicht, gestern, aber, merci, demain, mais, gracias, mañana, pero, obrigado, grazie,
спасибо, завтра
"""

STRONGLY_HAM = """
wrote, writes, original message, forwarded by, fyi, btw, imho, iirc, afaik, any thoughts, any ideas,
写道, 提到, schrieb, écrit, escribió, escreveu, scritto, schreef, писал
"""
