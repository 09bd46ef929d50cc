/*
 * Makes libmariadb meet a login's TLS settings before it sends a password, or a scramble of one.
 *
 * The library has one switch, to verify the server. While it is off, the library goes on without
 * TLS if the server has none, and since 3.4 ignores the authorities that it was given. While it is
 * on, 3.3 also demands the host's name. 3.4 then checks less on a local address, and tries the
 * password on a certificate that signed itself. So each version is held to the settings in its own
 * way.
 */
#include "db/drivers/mariadb/mariadb.h"

#include <dlfcn.h>
#include <ma_pvio.h>
#include <string.h>
#include <sys/socket.h>

#define USER_DATA "splitplan"

/* The library that runs may be newer than its headers, so what 3.4 added is spelt out here. */
#define OPTION_VERIFICATION_CALLBACK ((enum mysql_option)7031)

#if MARIADB_PACKAGE_VERSION_ID >= 30400
#define VERIFY_STATUS tls_verify_status
#else
#define VERIFY_STATUS unused_2
#endif

/* The start of MARIADB_TLS, whose header needs others that are not installed. */
typedef struct handshake {
    void *data;
    MARIADB_PVIO *channel;
    void *ssl;
} handshake;

/* The functions of the OpenSSL that libmariadb itself uses, whichever that is. */
typedef struct openssl {
    long (*verify_result)(const void *ssl);
    const char *(*explain)(long result);
    void *(*chain)(const void *ssl);
    void *(*item)(const void *chain, int index);
    int (*check_host)(void *certificate, const char *host, size_t size, unsigned flags,
                      char **name);
    int (*check_address)(void *certificate, const char *address, unsigned flags);
} openssl;

static bool find(const char *name, void *function)
{
    void *address = dlsym(RTLD_DEFAULT, name);
    memcpy(function, (const void *)&address, sizeof address);
    return address != NULL;
}

static bool find_openssl(MYSQL *mysql, openssl *found)
{
    const char *library = "";
    mariadb_get_infov(mysql, MARIADB_TLS_LIBRARY, (void *)&library);
    return sp_starts_with(library, "OpenSSL") &&
           find("SSL_get_verify_result", (void *)&found->verify_result) &&
           find("X509_verify_cert_error_string", (void *)&found->explain) &&
           find("SSL_get_peer_cert_chain", (void *)&found->chain) &&
           find("OPENSSL_sk_value", (void *)&found->item) &&
           find("X509_check_host", (void *)&found->check_host) &&
           find("X509_check_ip_asc", (void *)&found->check_address);
}

/* Why the server's certificate will not do, or NULL. */
static const char *find_fault(MYSQL *mysql, const void *ssl, const sp_mysql_login *login)
{
    if (login->tls < SP_TLS_VERIFY_CA && !sp_mysql_has_authorities(login))
        return NULL;
    openssl library;
    if (!find_openssl(mysql, &library))
        return "with libmariadb 3.4 and later, only a build on OpenSSL can check it in time";
    void *certificate = library.item(library.chain(ssl), 0);
    if (!certificate)
        return "there is none";
    const long result = library.verify_result(ssl);
    if (result != 0)
        return library.explain(result);
    const char *host = login->host ? login->host : "localhost";
    if (login->tls == SP_TLS_VERIFY_IDENTITY &&
        library.check_host(certificate, host, strlen(host), 0, NULL) != 1 &&
        library.check_address(certificate, host, 0) != 1)
        return "it is for another host";
    return NULL;
}

/* The library may go on with the login after a refusal, so a refusal also cuts the connection. */
static int judge_certificate(handshake *done, unsigned flags)
{
    (void)flags;
    MYSQL *mysql = done->channel->mysql;
    sp_mariadb_tls *tls = NULL;
    mysql_get_optionv(mysql, MARIADB_OPT_USERDATA, (void *)(char[]){USER_DATA}, (void *)&tls);
    tls->refusal = find_fault(mysql, done->ssl, tls->login);
    if (tls->refusal)
        shutdown(mysql_get_socket(mysql), SHUT_RDWR);
    else
        mysql->net.VERIFY_STATUS = 0;
    return tls->refusal != NULL;
}

splitplan_status sp_mariadb_demand_tls(MYSQL *mysql, sp_mariadb_tls *tls, splitplan_error *error)
{
    /* In the order of sp_tls_detail. */
    static const enum mysql_option options[SP_TLS_DETAIL_COUNT] = {
        MYSQL_OPT_SSL_CA,          MYSQL_OPT_SSL_CAPATH,
        MYSQL_OPT_SSL_CERT,        MYSQL_OPT_SSL_KEY,
        MYSQL_OPT_SSL_CRL,         MYSQL_OPT_SSL_CRLPATH,
        MARIADB_OPT_TLS_PEER_FP,   MARIADB_OPT_TLS_PEER_FP_LIST,
        MYSQL_OPT_SSL_CIPHER,      MARIADB_OPT_TLS_VERSION,
        MARIADB_OPT_TLS_PASSPHRASE};
    const sp_mysql_login *login = tls->login;
    int failed = mysql_options(mysql, MYSQL_OPT_SSL_ENFORCE,
                               &(my_bool){(my_bool)(login->tls > SP_TLS_DISABLED)});
    for (size_t i = 0; i < SP_TLS_DETAIL_COUNT; i++) {
        if (login->tls_details[i])
            failed |= mysql_options(mysql, options[i], login->tls_details[i]);
    }

    my_bool verifies = (my_bool)(login->tls == SP_TLS_VERIFY_IDENTITY);
    /* The library itself demands a certificate that has a fingerprint, and does so in time. */
    if (login->tls >= SP_TLS_REQUIRED && !login->tls_details[SP_TLS_FINGERPRINT] &&
        !login->tls_details[SP_TLS_FINGERPRINTS]) {
        /* Before 3.4 this option is refused. The version is no guide: some give their server's. */
        if (mysql_optionsv(mysql, OPTION_VERIFICATION_CALLBACK, judge_certificate) == 0) {
            verifies = true;
            failed |= mysql_optionsv(mysql, MARIADB_OPT_USERDATA, USER_DATA, tls);
        } else {
            /* 3.3 checks any authorities by itself. An empty fingerprint only demands TLS. */
            failed |= mysql_options(mysql, MARIADB_OPT_TLS_PEER_FP, "");
        }
    }
    if (failed || mysql_options(mysql, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &verifies))
        return sp_refuse(error, "libmariadb refuses the TLS settings");
    return SPLITPLAN_OK;
}
